"""Instruction words inside the lines of a log, as in `bad shader: opcode=0x40 raw=[0xbe84407e] not handled`."""

import re
from typing import NamedTuple

from isa_db.inputs.pastes.builder import ByteOrder, Paste, PasteBuilder, hex_bytes, quoted, swapped
from isa_db.text import MNEMONIC, filled_lines, lazy_pattern

_DWORD = r"(?:0x)?[0-9a-f]{8}\b"
_PAIR = r"(?:0x)?[0-9a-f]{2}\b"
_NEXT = r"(?:[ \t]*+,[ \t]*+|[ \t]++)"
#: Numbers that may be code, with the name before them. Without its leading zeros a word still has five digits or so.
_VALUE = lazy_pattern(
    r"(?:\b(?P<label>[a-z][a-z_]{0,30}+)(?:(?P<index>\d++)|\[(?P<subscript>\d++)\])?(?:\(s\))?[\"'`]?(?: is| was)?"
    r"[ \t]*+(?:==?|:)?[ \t]*+)?[\[({<\"'`]{0,2}[ \t]*+(?<![\w./\\#+-])"
    rf"(?P<value>(?P<dwords>{_DWORD}(?:{_NEXT}(?:{_DWORD}|(?<=,)0x[0-9a-f]{{1,7}}\b|(?<=, )0x[0-9a-f]{{1,7}}\b))*+)"
    rf"|(?P<pairs>{_PAIR}(?:{_NEXT}{_PAIR}){{3,}}+)|(?P<qword>0x[0-9a-f]{{16}}\b)|(?P<short>0x[1-9a-f][0-9a-f]{{4,6}}\b)"
    r"|(?P<decimal>[1-9]\d{8,9}\b))(?![-/\\]\w|\.\w)"
)
#: The names of an instruction's bits, the surest first. After the last ones, only whole dwords count.
_LABELS = [
    lazy_pattern(r"(?:\w++_)?(?:raw|encoding|enc|(?:d?words?|dw|w)|bytes|hex)(?:_\w++)?"),
    lazy_pattern(r"(?:\w++_)?(?:inst|instr|insn|ins|instruction)s?"),
    lazy_pattern(r"opcode|op|decode|decoding|decoded|disassemble"),
]
_OTHER_LABEL = lazy_pattern(
    r"\w*?(?:pc|addr|address|offset|at|hash|id|exec|vcc|mask|size|base|va|status|flags?|version|shader|error|code|to|from"
    r"|reg|register|value|magic|crc|key|ptr|handle|lo|hi)|[sv]|ttmp|m"
)
_TOPIC = lazy_pattern(r"\b(?:inst|insn|opcode|decod|disas|encod)")
_ADDRESS = lazy_pattern(r"\b(?:pc|offset|addr(?:ess)?)[ \t]*+[=:]?[ \t]*+0x([0-9a-f]{1,16})\b")
_STATEMENT = lazy_pattern(
    rf"[ \t]*+(?:[\w.$]++:[ \t]*+)?(?:{MNEMONIC}\s++(?!\w++=)|\.[a-z]|;|//|\")|.*(?:\basm\b|[{{,;] *+$)"
)
_WORD = lazy_pattern(r"[g-wyz][a-z]|[a-z][g-wyz]")
_PLAIN = lazy_pattern(rf"[ \t]*+(?:{_DWORD}{_NEXT}?)++")
_NUMBER = lazy_pattern(r"\w++")
_MOST_NOTES = 20


class LoggedWords(NamedTuple):
    #: In the order of the line. Several are parts of one instruction: `word0=... word1=...`.
    values: list[re.Match[str]]
    #: Whether a name such as `raw` says what they are.
    labelled: bool


def _rank(value: re.Match[str]) -> int | None:
    """0 is the surest, and len(_LABELS) a number without a name. None if it is no instruction."""
    label, is_whole = value["label"] or "", bool(value["dwords"] or value["pairs"])
    if label.lower() in ("code", "shader", "binary") and len(value["value"].split()) > 1:
        return len(_LABELS) - 1  # one number alone is likelier an error's code, or a hash
    rank = next((rank for rank, names in enumerate(_LABELS) if names().fullmatch(label)), None)
    if rank is not None and not (rank == 0 and _OTHER_LABEL().fullmatch(label.rpartition("_")[2]) and "_" in label):
        return rank if is_whole or rank < len(_LABELS) - 1 else None
    return len(_LABELS) if is_whole and not _OTHER_LABEL().fullmatch(label) else None


def find_words(line: str) -> LoggedWords | None:
    """None for a line of assembly, of an array or of bare numbers, and for a log's line without such words."""
    if not _WORD().search(line) or _STATEMENT().match(line):
        return None
    ranked = [(rank, value) for value in _VALUE().finditer(line) if (rank := _rank(value)) is not None]
    if not ranked:
        return None
    best = min(rank for rank, _ in ranked)
    if best == len(_LABELS) and not _TOPIC().search(line):
        return None
    return LoggedWords([value for rank, value in ranked if rank == best], best < len(_LABELS))


def _bytes(value: re.Match[str], order: ByteOrder | None) -> bytes | None:
    if value["pairs"]:
        return hex_bytes(value["pairs"].replace(",", " "))
    size = 8 if value["qword"] else 4
    numbers = [int(word, 10 if value["decimal"] else 16) for word in _NUMBER().findall(value["value"])]
    if max(numbers) >> 8 * size:
        return None
    return b"".join(number.to_bytes(size, "big" if order == "memory" else "little") for number in numbers)


def _index(value: re.Match[str]) -> int | None:
    return int(digits[:9]) if (digits := value["index"] or value["subscript"]) else None


def _are_one_run(values: list[re.Match[str]]) -> bool:
    indexes = [_index(value) for value in values]
    return len(values) == 1 or (indexes[0] is not None and indexes == list(range(indexes[0], indexes[0] + len(values))))


def read(text: str, order: ByteOrder | None) -> Paste:
    builder, notes, next_index = PasteBuilder(), 0, None
    in_memory_order = True
    for number, line in filled_lines(text):
        if _PLAIN().fullmatch(line):  # the line before goes on here
            data = hex_bytes(line.replace(",", " "))
            builder.add(data if order == "memory" else swapped(data, 4))
            continue
        if not (found := find_words(line[:4000])):
            builder.pass_over(number, line)
            continue
        values = list({(_index(value), value["value"]): value for value in found.values}.values())
        span = values[0].start("value"), values[-1].end("value")
        parts = [_bytes(value, order) for value in values]
        if not _are_one_run(values) or None in parts:
            names = " or ".join(quoted(value["value"]) for value in values[:4])
            builder.refuse(f"the instruction could be {names}; paste its words alone", number, span)
            continue
        # Two lines may each give the first word of a longer instruction, so only an address or an index joins them.
        if address := _ADDRESS().search(line):
            builder.locate(int(address[1], 16), number)
        elif next_index is None or _index(values[0]) != next_index:
            builder.interrupt()
        next_index = None if (last := _index(values[-1])) is None else last + 1
        builder.add(b"".join(filter(None, parts)))
        in_memory_order &= all(value["pairs"] for value in values)
        if (notes := notes + 1) <= _MOST_NOTES:
            words = ", ".join(value["value"] for value in values)[:100]
            builder.report("note", "words-in-log", f"of this line, only {words} is read as code", number, span)
    return builder.finish("log", "memory" if in_memory_order else order or "little-endian")
