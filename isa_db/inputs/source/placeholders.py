"""Finds the operand placeholders of inline assembly, and ties each to its constraint."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from isa_db.inputs.source.mapped import AsmOperand, Placeholder
from isa_db.results import RequestError
from isa_db.text import MNEMONIC, lazy_pattern

MAX_PLACEHOLDERS = 100_000

_PLACEHOLDER = lazy_pattern(
    r"%[a-z]?(?P<c>\d{1,4})\b|%[a-z]?\[(?P<name>\w++)\]|(?<![\w.$])\$(?:(?P<ir>\d{1,4})\b|\{(?P<braced>\d{1,4})(?::\w++)?\})"
)
_HINT = lazy_pattern(r"[%$][a-z]?[\d\[{]")
_INSTRUCTION = lazy_pattern(rf"[ \t]*+(?:[\w.$]++:[ \t]*+)?{MNEMONIC}(?P<operands>(?:[^;/\n]++|/(?![/*]))*+)")
_COMMENT = lazy_pattern(r";|//")


@dataclass(slots=True)
class OperandScope:
    """The operands of one asm statement."""

    #: Shared by all the statements of a paste, so that their operands get different numbers.
    numbers: dict[tuple[int, str], int]
    statement: int = 0
    operands: list[AsmOperand] = field(default_factory=list)

    def _resolve(self, reference: str) -> tuple[str, AsmOperand]:
        for index, operand in enumerate(self.operands):
            if reference == operand.name or (reference.isdigit() and int(reference) == index):
                return str(index), operand
        return reference, AsmOperand("")

    def named_operands(self) -> dict[int, AsmOperand]:
        """Those that a placeholder has named, by their numbers."""
        numbers = (self.numbers.get((self.statement, str(index))) for index in range(len(self.operands)))
        return {number: it for number, it in zip(numbers, self.operands, strict=True) if number is not None}

    def placeholders(self, line: str, number: int, start: int = 0, end: int | None = None) -> Iterator[Placeholder]:
        comment = _COMMENT().search(line)
        for match in _PLACEHOLDER().finditer(line, start, end or (comment.start() if comment else len(line))):
            key, operand = self._resolve(match[match.lastgroup or 0])
            constraint = operand.constraint.lstrip("=+&%*")
            if constraint.isdigit() or constraint.startswith("["):  # tied to an output
                key, output = self._resolve(constraint.strip("[]")[:200])
                constraint = output.constraint.lstrip("=+&%*")
            identity = self.numbers.setdefault((self.statement, key), len(self.numbers))
            yield Placeholder(match[0], number, match.start() + 1, identity, constraint, operand.expression)


def check_count(placeholders: list[Placeholder]) -> None:
    if len(placeholders) > MAX_PLACEHOLDERS:
        raise RequestError("placeholder-limit", f"the text has more than {MAX_PLACEHOLDERS:,} operand placeholders")


def _is_remainder(line: str, operands_start: int, placeholder: Placeholder) -> bool:
    """In `7 %2` the sign is an operator."""
    before = line[max(operands_start, placeholder.column - 40) : placeholder.column - 1].rstrip()
    return placeholder.text[0] == "%" and (before[-1:].isalnum() or before[-1:] == ")")


def find_bare(text: str) -> list[Placeholder]:
    """Those in instructions that were copied out of their string."""
    found: list[Placeholder] = []
    if ("%" not in text and "$" not in text) or ".altmacro" in text:  # after that, % evaluates a macro's argument
        return found
    scope, number, start, end = OperandScope({}), 1, 0, 0
    while hint := _HINT().search(text, end):
        previous, start = start, text.rfind("\n", 0, hint.start()) + 1
        number += text.count("\n", previous, start)
        end = text.find("\n", start) % (len(text) + 1)
        if instruction := _INSTRUCTION().match(line := text[start:end]):
            first, last = instruction.span("operands")
            for placeholder in scope.placeholders(line, number, first, last):
                if not _is_remainder(line, first, placeholder):
                    found.append(placeholder)
                    check_count(found)
    return found
