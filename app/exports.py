"""One instruction's bytes, in the forms that people paste elsewhere."""

from collections.abc import Sequence

from isa_db import Field, bit_range, raw_value


def pasteable(code: bytes) -> str:
    """Text that the explorer reads back as these bytes."""
    return code.hex(" ") if len(code) % 4 else " ".join(reversed(code[::-1].hex(" ", 4).split()))


def copy_forms(target: str, text: str, code: bytes, fields: Sequence[Field]) -> dict[str, str]:
    forms = {"bytes": ",".join(f"0x{byte:02x}" for byte in code)}
    if len(code) % 4 == 0:
        numbers = ", ".join(f"0x{dword}" for dword in pasteable(code).split())
        forms |= {
            "dwords": pasteable(code),
            ".long": f".long {numbers}",
            "C array": f"const uint32_t code[] = {{{numbers}}};",
        }
    return forms | {"Markdown": _markdown(target, text, code, fields)}


def _code_span(text: str) -> str:
    """An expression may hold a backtick, as a character in quotes, but never two in a row."""
    return f"`` {text} ``" if "`" in text else f"`{text}`"


def _markdown(target: str, text: str, code: bytes, fields: Sequence[Field]) -> str:
    rows = [
        f"| {field.name} | {bit_range(field.msb, field.lsb)} | {raw_value(field.value, field.msb - field.lsb + 1)} | "
        + (_code_span(field.meaning).replace("|", r"\|") if field.meaning else "")
        + " |"
        for field in fields
    ]
    heading = f"{f'{_code_span(text)} on ' if text else ''}{target}: `{pasteable(code)}`"
    return "\n".join([heading, "", "| Field | Bits | Value | Meaning |", "|---|---|---|---|", *rows, ""])
