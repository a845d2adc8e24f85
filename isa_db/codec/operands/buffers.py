"""Modifiers of memory instructions that need more than a table: typed buffer formats and temporal hints."""

from isa_db.codec.operands.base import Modifier, NameTable, Part, Patch, symbol_in, value_in
from isa_db.codec.operands.modifiers import Choice
from isa_db.codec.refusal import Refusal, either
from isa_db.codec.syntax import Argument, Kind

_SYSTEM_SCOPE = 3
_BYPASS = 3


class BufferFormat(Modifier):
    """A data and a number format in two fields up to gfx9, and one number for the pair since."""

    def prepare(self) -> None:
        self._data, self._number = self.subtarget.table("data_format"), self.subtarget.table("number_format")
        self._unified = self.subtarget.table("unified_format")
        self._split = {"dfmt": self.field("DFMT"), "nfmt": self.field("NFMT")} if self.field("DFMT").mask else {}
        self.keywords = ("format", *self._split)
        self.floating = tuple(self._split) or self.keywords
        self.default = self.bits.put(1)

    def encode(self, argument: Argument, word: int) -> Patch:
        given = self.given(argument)
        if given.kind is not Kind.LIST or argument.name != "format":
            bits = self._split.get(argument.name, self.bits)
            return Patch(bits.put(value_in(argument, 0, bits.largest)), bits.mask)
        if len(given.items) == 1 and given.items[0].name in self._unified.values:
            return self.patch(self._unified.values[given.items[0].name])
        chosen: dict[NameTable, int] = {}
        for item in given.items:
            table = self._number if "_num_" in item.name else self._data
            if "_format_" not in item.name and self._unified.pairs:
                table = self._unified
            if table in chosen or (table is self._unified and len(given.items) > 1):
                raise Refusal("duplicate-modifier", f"{item.text} repeats a part of the format", item.span)
            chosen[table] = symbol_in(item, table, f"buffer format for {self.subtarget.target}")
        if not chosen:
            raise self.mismatch(argument)
        data, number = chosen.get(self._data, 1), chosen.get(self._number, 0)
        if self._split:
            return Patch(self._split["dfmt"].put(data) | self._split["nfmt"].put(number), self.owned)
        name = self._data.names[data].replace("DATA_FORMAT", "FMT") + self._number.names[number].partition("FORMAT")[2]
        name = name.replace("INVALID_UNORM", "INVALID")
        if name.lower() not in self._unified.values:
            raise Refusal("unknown-name", f"unsupported format: {self.subtarget.target} has no {name}", given.span)
        return self.patch(self._unified.values[name.lower()])

    def meaning(self, word: int) -> str:
        return self._unified.names.get(self.bits.get(word)) or ",".join(part.meaning for part in self.parts(word))

    def parts(self, word: int) -> list[Part]:
        tables = {"dfmt": self._data, "nfmt": self._number}
        return [Part(name, bits, tables[name].names[bits.get(word)]) for name, bits in self._split.items()]

    def show(self, word: int) -> str:
        if word & self.owned == self.default:
            return ""
        changed = [part.meaning for part in self.parts(word) if (word ^ self.default) & part.bits.mask]
        names = ",".join(changed) or self.meaning(word)
        return f"format:[{names}]" if names else f"format:{self.bits.get(word)}"

    def expects(self) -> str:
        return "format:[BUF_DATA_FORMAT_32,BUF_NUM_FORMAT_FLOAT] or the like" if self._split else "format:[BUF_FMT_...]"


class TemporalHint(Choice):
    """th:. An atomic's lowest hint bit says whether it returns; `returns` fixes that bit for a form."""

    def prepare(self) -> None:
        super().prepare()
        self._scope = self.field(self.options["scope"])
        self.depends = self._scope.mask
        self._atomic = self.options["table"] == "th_atomic"
        if "returns" in self.options:
            self.required = self.options["returns"] == "1"
            self.marker = (self.bits.put(1), self.bits.put(self.required))

    def encode(self, argument: Argument, word: int) -> Patch:
        given = self.given(argument)
        try:
            value = symbol_in(given, self.table, "th value for this instruction")
        except Refusal as refusal:
            refusal.span, refusal.replacements = argument.span, [f"th:{name}" for name in refusal.replacements]
            raise
        if value > self.bits.largest:
            allowed = either(self.table.printed[: self.bits.largest + 1])
            message = f"invalid th value for {self.layout.name}: expected {allowed}"
            raise Refusal("modifier-value", message, argument.span)
        if self.bits.put(value) & self.marker[0] != self.marker[1]:
            message = "an atomic returns a value just when it has both a destination and th:TH_ATOMIC_RETURN"
            raise Refusal("atomic-return", message, argument.span)
        bypass = given.name.endswith("bypass")
        if value == _BYPASS and not self._atomic and bypass != (self._scope.get(word) == _SYSTEM_SCOPE):
            problem = "needs" if bypass else "is spelled BYPASS at"
            message = f"scope and th combination is not valid: {given.text} {problem} scope:SCOPE_SYS"
            raise Refusal("modifier-conflict", message, argument.span)
        return self.patch(value)

    def meaning(self, word: int) -> str:
        value, scope = self.bits.get(word), self._scope.get(word)
        if self._atomic and value & 4:  # a cascade needs device scope or wider
            return self.table.names[value & 6] if scope >= 2 else f"TH_ATOMIC_{value:#x}"
        if not self._atomic and value == _BYPASS and scope == _SYSTEM_SCOPE:
            return self.table.names[0].replace("RT", "BYPASS")
        return self.table.names.get(value, hex(value))
