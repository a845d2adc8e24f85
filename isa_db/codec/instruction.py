"""One instruction: a form and its bits. All else is worked out from those two when it is asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType

from isa_db.codec.fields import describe
from isa_db.codec.forms import Form
from isa_db.codec.operand_values import OperandValue
from isa_db.codec.operands.base import Element
from isa_db.codec.operation import Effects, operation_of
from isa_db.codec.refusal import Refusal
from isa_db.codec.syntax import Argument
from isa_db.results import Field, Location
from isa_db.store.operations import Operation
from isa_db.store.queries.catalogue import descriptions


class _Unusual:
    """What few instructions have. The defaults are the class's, so that the others are quick to make."""

    #: When decoding: what an assembler writes for this text, if that is not `code`, and the bits that it would not.
    canonical: bytes | None = None
    strays = 0
    #: When decoding: the text with what the bits do not tell, a relocation's symbol or VGPRs past 255, if there is any.
    annotated: str | None = None
    is_relocated = False
    #: It was written as numbers, with a directive such as `.long`.
    from_data = False
    #: Only if it comes from a macro or an included file: its own line there. `line` is then that of the call.
    location: Location | None = None
    #: When assembling: the text of elements that is printed as it was typed, such as a label.
    echoes: Mapping[Element, str] = MappingProxyType({})
    warnings: Sequence[Refusal] = ()
    #: Operands that name a label or a relocation whose value is not known. Their bits are 0.
    unresolved: Sequence[tuple[Element, Argument]] = ()


@dataclass
class Instruction(_Unusual):
    form: Form = field(repr=False, compare=False)
    #: The bytes as one little-endian number.
    word: int
    size: int
    text: str
    #: Bytes from the start of its section, or of the input when decoding.
    offset: int = 0
    #: Counts from 1; None when decoding.
    line: int | None = None
    #: The section that `offset` counts from, if it is not .text.
    section: str | None = None

    @property
    def code(self) -> bytes:
        return self.word.to_bytes(self.size, "little")

    @property
    def format(self) -> str:
        return self.form.layout.name

    @property
    def fields(self) -> list[Field]:
        """Every bit once, lowest first. Worked out on each use."""
        return describe(self.form, self.word, self.size, self.strays, self.echoes)

    @property
    def operation(self) -> Operation:
        """What it does, with its modifiers taken into account. For a dual instruction, the first operation."""
        return operation_of(self.form, self.word).operations[0]

    @property
    def summary(self) -> str:
        """What it does, in a model-written sentence for each operation."""
        texts = (descriptions()[name][1] for name in (self.form.mnemonic, self.form.partner) if name)
        return " ".join(dict.fromkeys(text.partition(". ")[0].removesuffix(".") + "." for text in texts))

    @property
    def operands(self) -> list[OperandValue]:
        """In the order of the text."""
        operands = operation_of(self.form, self.word).operands(self.word, self.echoes)
        unknown = {self.echoes[element] for element, _ in self.unresolved}
        return [it._replace(value=None) if it.text in unknown else it for it in operands] if unknown else operands

    @property
    def effects(self) -> Effects:
        """The registers that it reads and writes, as sets for analyses to work on."""
        return operation_of(self.form, self.word).effects(self.word, self.echoes)

    @property
    def reads(self) -> list[str]:
        """The registers by name: those of the operands, then the implicit ones."""
        return operation_of(self.form, self.word).names_read(self.operands)

    @property
    def writes(self) -> list[str]:
        return operation_of(self.form, self.word).names_written(self.operands)

    @property
    def destination(self) -> int | None:
        """The offset that a branch leads to. None for any other instruction, and while its label has no value."""
        if not (branch := self.form.branch) or self.unresolved or self.is_relocated:
            return None
        return self.offset + self.size + branch.distance(self.word)

    def placed(self, offset: int, line: int | None, section: str | None = None) -> "Instruction":
        """A copy for one place in a program. What the codec returns may be shared, and must not be changed."""
        copy = Instruction(self.form, self.word, self.size, self.text, offset, line, section)
        if self.echoes or self.warnings or self.unresolved:
            copy.echoes, copy.warnings, copy.unresolved = self.echoes, self.warnings, self.unresolved
        return copy
