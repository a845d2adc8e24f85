"""Disassembly with the encoding beside each instruction. Only the encoding is read."""

import re

from isa_db.inputs.boilerplate import is_boilerplate
from isa_db.inputs.pastes import data_directives, rga_csv
from isa_db.inputs.pastes.builder import ByteOrder, Paste, PasteBuilder, extent, hex_bytes, swapped
from isa_db.text import MNEMONIC, filled_lines, lazy_pattern

_WORDS = r"(?P<words>[0-9a-f]{8}(?:[ \t]++[0-9a-f]{8}\b)*+)"
_PAIRS = r"(?P<pairs>[0-9a-f]{2}(?:[ \t]++[0-9a-f]{2}\b)*+)"
_BYTE = r"(?:0x[0-9a-f]{2}|0x[0-9a-f]{2}'[A-Z]'|0b[01A-Z]{8}|[A-Z])"
_END = r"[ \t]*+$"

#: Each is searched for in a line. Groups: `words`, `pairs` or `list`, and perhaps `address` and `pc`.
_FORMS = {
    "llvm-mc": lazy_pattern(
        rf"(?:encoding:|(?://|#)[ \t]*+[\w-]{{1,40}}:)[ \t]*+\[(?P<list>{_BYTE}(?:, *+{_BYTE})*+)\]"
    ),
    "objdump-d": lazy_pattern(
        rf"//[ \t]*+(?P<address>[0-9a-f]{{4,16}}):[ \t]*+(?:{_WORDS}|{_PAIRS})[ \t]*+(?:$|<|;|//)"
    ),
    "radv": lazy_pattern(rf";[ \t]*+{_WORDS}[ \t]*+\[(?:PC=0x(?P<address>[0-9a-f]{{1,16}})|off=)"),
    "aco": lazy_pattern(
        rf"^[^;/]{{0,80}}?(?:\b{MNEMONIC}|\(invalid instruction\))[^;/]*+(?:;|//)[ \t]*+{_WORDS}{_END}"
    ),
    "clrx": lazy_pattern(
        rf"^[ \t]*+/\*(?:(?P<address>[0-9a-f]{{1,16}}): *+)?{_WORDS}[ \t]*+\*/(?![ \t]*+(?:0x|[0-9a-f]{{2,8}}\b))"
    ),
    "umr": lazy_pattern(
        r"^[ \t]*+(?P<pc>\*)?[ \t]*+pgm\[[ \t]*+(?:\w++@)?(?P<address>0x[0-9a-f]{1,16})[ \t]*+"
        r"(?:\+[ \t]*+(?P<displacement>0x[0-9a-f]{1,16})[ \t]*+)?\][ \t]*+=[ \t]*+0x(?P<words>[0-9a-f]{8})\b"
    ),
    "rga": lazy_pattern(
        r"""^[ \t"]*+(?P<address>(?:0x)?[0-9a-f]{1,16})[ "]*+[,;\t|][ "]*+"""
        rf"""{MNEMONIC}.{{0,400}}[,;\t|][ "]*+{_WORDS}[ ",;\t|]*+$"""
    ),
}
FORMS = tuple(_FORMS)

_REPEAT = lazy_pattern(rf"[ \t]*+\(then repeated (\d++) times?\){_END}")
_WAVE = lazy_pattern(r"[ \t]*+\^[ \t]*+SE\d")
_CONSTANT_DATA = lazy_pattern(r"[ \t]*+\[\d{6}\](?: [0-9a-f]{8})++")
_METADATA = lazy_pattern(r"[ \t]*+\.(end_)?amd(?:gpu_(?:pal_)?metadata|_kernel_code_t)\b")
_SECTION = lazy_pattern(r'[ \t]*+(?:\.section[ \t]++"?([\w.]++)|(\.(?:text|data|bss|rodata))\b)')
#: `llvm-objdump -D` disassembles these too.
_DUMPED_SECTION = lazy_pattern(
    r"[ \t]*+Disassembly of section (?:(?P<data>\.(?:note|dyn|gnu|hash|r[eo]|data|bss|comment|debug|eh_frame|got"
    r"|symtab|(?:sh)?strtab|llvm|AMDGPU\.)[^\s:]*+)|\S)"
)
_PADDING = lazy_pattern(r"[ \t]*+\.(?:p2align|b?align|fill|zero|space|skip|org|asci[iz]|string|incbin|rept)")
#: Directives, a spreadsheet's empty cells and labels, and the headings of RADV, umr and RGA.
_HEADING = lazy_pattern(
    r"""[ \t"]*+(?:\.[a-z_]|sep=.$|[,;]++$|[ ",;\t]*+(?:label_|BB)\w++:?[ ",;\t]*+$"""
    r"|.{0,40}Shader.{0,70}:[ \t]*+$|(?:shader \w++|\w++\(\w++\)|end)[ \t]*+$)"
)
_INSTRUCTION = lazy_pattern(rf"[ \t]*+{MNEMONIC}(?![ \t]*+[:=.(])")
_ENCODING_MARK = lazy_pattern(
    rf"(?=[/\[,])(?:\[(?:0x[0-9a-f]{{2}},0x|PC=|\w++@0x)|// [0-9a-f]{{4,16}}:|/\*[0-9a-f]{{8}}|,{MNEMONIC},)"
)
_DAMAGED = lazy_pattern(
    r"encoding: ?\[|// [0-9a-f]{4,16}: [0-9a-f]|^[^;/]*+; [0-9a-f]{8}\b|\bpgm\[|/\*[0-9a-f]{8}"
    rf"""|^[ \t"]*+(?:0x)?[0-9a-f]++[ "]*+[,;\t|][ "]*+{MNEMONIC}"""
    r"|^[ \t]*+[0-9a-f]{8}(?: [0-9a-f]{8})*+(?:[ \t]*+$|,)"
)
#: llvm-objdump's `0000000000001600 <name>:`, or a label as assembly has it.
_LABEL = lazy_pattern(r"[ \t]*+(?:(?:[0-9a-f]{8,16} )?<(.{1,1000})>|([\w.$]{1,1000}+)):[ \t]*+(?:;|//|$)")
_FIXUP = lazy_pattern(r"\b0b[01A-Z]{8}\b|\b[A-Z]\b")


def form_of(line: str) -> str | None:
    return next((form for form, pattern in _FORMS.items() if pattern().search(line)), None)


def _listed_bytes(listed: str, number: int, line: str, builder: PasteBuilder) -> bytes:
    """llvm-mc writes a letter for each bit or byte that is filled in later."""
    if not _FIXUP().search(listed):
        return hex_bytes(listed.replace(",", " "))
    message = "the bits written as letters are filled in later (a fixup), and are read as zero"
    builder.report(
        "warning", "unresolved-fixup", message, number, (line.rindex(listed), line.rindex(listed) + len(listed))
    )
    items = (item.strip().lower() for item in listed.split(","))
    return bytes(
        int(item[:4], 16) if item[:2] == "0x" else int(re.sub("[a-z]", "0", item[2:]) or "0", 2) for item in items
    )


class _ListingReader:
    def __init__(self, form: str, order: ByteOrder | None) -> None:
        self.builder = PasteBuilder()
        self._order = order
        self._patterns = [_FORMS[form], *(pattern for name, pattern in _FORMS.items() if name != form)]
        self._last = b""  # the latest instruction, which repeat and wave marks refer to
        self._is_table = form == "rga"
        self._table: rga_csv.CsvColumns | None = None
        self._zeros_follow = False
        self._in_metadata = False
        self._in_data = False
        self._skipping = False

    def read(self, number: int, line: str) -> None:
        if section := _DUMPED_SECTION().match(line):
            self._skipping = bool(section["data"])
            if self._skipping:
                self.builder.skip_section(section["data"], number)
        if self._skipping:
            return
        if len(_ENCODING_MARK().findall(line)) > 1:
            self._refuse("several lines of a listing have run together here", number, line)
            return
        if self._is_table and rga_csv.is_header(line):
            self._table = rga_csv.CsvColumns(line)
        elif parts := (self._table and self._table.row(line)) or self._parts(line):
            self._instruction(number, line, parts)
        else:
            self._other(number, line)

    def _parts(self, line: str) -> dict[str, str] | None:
        for pattern in self._patterns:
            if match := pattern().search(line):
                return match.groupdict("")
        return None

    def _instruction(self, number: int, line: str, parts: dict[str, str]) -> None:
        builder = self.builder
        if parts.get("address"):
            address = int(parts["address"], 16) + int(parts.get("displacement") or "0", 16)
            if self._zeros_follow and builder.next_address is not None and address > builder.next_address:
                builder.repeat(b"\0", address - builder.next_address, number)
            builder.locate(address, number)
        if parts.get("pc") or line.lstrip().startswith("=>"):
            builder.mark_pc(len(builder.code))
        if parts.get("list"):
            data = _listed_bytes(parts["list"], number, line, builder)
        elif parts.get("pairs"):
            data = bytes.fromhex(parts["pairs"])
        else:
            data = bytes.fromhex(parts["words"])
            data = data if self._order == "memory" else swapped(data, 4)
        builder.add(data)
        builder.keep_text(line, data)
        self._last, self._zeros_follow = data, False

    def _other(self, number: int, line: str) -> None:
        builder = self.builder
        if not (self._in_metadata or self._in_data) and (label := _LABEL().match(line)):
            builder.labels.setdefault(len(builder.code), label[1] or label[2])
        if metadata := _METADATA().match(line):
            self._in_metadata = not metadata[1]
        elif section := _SECTION().match(line):
            self._in_data = not (section[1] or section[2]).lower().startswith(".text")
        elif self._in_metadata or (self._in_data and line.lstrip().startswith(".")):
            pass
        elif self._last and (repeat := _REPEAT().match(line)):
            builder.repeat(self._last, int(repeat[1][:20]), number)
        elif self._last and _WAVE().match(line):
            builder.mark_pc(len(builder.code) - len(self._last))
        elif line.strip(" ") == "\t\t...":  # llvm-objdump leaves out runs of zeros
            self._zeros_follow = True
        elif _CONSTANT_DATA().match(line):
            builder.report("note", "not-code", "constant data is not read as code", number, extent(line))
        elif (data := data_directives.directive_bytes(line)) is not None:
            builder.add(data)
        elif _PADDING().match(line):
            if builder.code:
                builder.report("note", "not-code", "the bytes of this directive are not listed", number, extent(line))
                builder.interrupt()
        elif _INSTRUCTION().match(line):
            self._refuse("this instruction has no readable encoding beside it", number, line)
        elif data_directives.is_directive(line) or _DAMAGED().search(line):
            self._refuse("expected a line of a listing", number, line)
        elif not (is_boilerplate(line) or _HEADING().match(line)):
            builder.pass_over(number, line)

    def _refuse(self, message: str, number: int, line: str) -> None:
        self.builder.refuse(message, number, extent(line))
        self._last = b""


def read(text: str, form: str, order: ByteOrder | None) -> Paste:
    reader = _ListingReader(form, order)
    for number, line in filled_lines(text):
        reader.read(number, line)
    return reader.builder.finish(form, "memory" if form == "llvm-mc" else order or "little-endian")
