"""An instruction in detail, as text: a figure with one row a dword, what each field means, and the operands."""

from collections.abc import Iterator, Sequence

from isa_db import Field, Instruction, bit_range


def figure(fields: Sequence[Field]) -> Iterator[str]:
    for low in range(0, fields[-1].msb + 1 if fields else 0, 32):
        ruler, names, bits = " ", "|", "|"
        for field in reversed(fields):
            msb, lsb = min(field.msb, low + 31), max(field.lsb, low)
            if msb < lsb:
                continue
            name = "-" if field.name == "RESERVED" else field.name
            digits = f"{field.value >> lsb - field.lsb & (2 << msb - lsb) - 1:0{msb - lsb + 1}b}"
            first, last = str(msb), f" {lsb}" if msb > lsb else ""
            width = max(len(name), len(digits), len(first + last))
            ruler += f"{first}{last:>{width - len(first)}} "
            names += f"{name:^{width}}|"
            bits += f"{digits:^{width}}|"
        yield from (ruler.rstrip(), names, bits)


def meanings(fields: Sequence[Field]) -> Iterator[str]:
    rows = [
        (indent + it.name, bit_range(it.msb, it.lsb), f"{it.value:#x}", it.meaning + " (stray)" * it.stray)
        for field in fields
        if field.stray or (field.name != "RESERVED" and field.role != "encoding")
        for indent, it in [("", field), *(("  ", part) for part in field.parts)]
    ]
    return table(rows)


def table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def diagram(fields: Sequence[Field]) -> Iterator[str]:
    return (f"    {line}".rstrip() for line in ("", *figure(fields), "", *meanings(fields), ""))


def operand_lines(instruction: Instruction) -> Iterator[str]:
    rows = [(it.name, it.text, it.access + " (partial)" * it.partial, it.type) for it in instruction.operands]
    sides = {"Reads": instruction.reads, "Writes": instruction.writes}
    effects = " ".join(f"{verb} {', '.join(names)}." for verb, names in sides.items() if names)
    return (f"    {line}" for line in (*table(rows), effects) if line)
