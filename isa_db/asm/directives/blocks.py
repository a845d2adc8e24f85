"""What the directives for descriptors and metadata share. Their blocks hold lines in a language of their own."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from isa_db.asm.directives.base import Directive
from isa_db.asm.layout import Position
from isa_db.asm.statements import Statement, split_line
from isa_db.asm.symbols import BoundExpression
from isa_db.codec.refusal import Refusal
from isa_db.results import Fix, Location

#: A line of a block takes as long as so many plain instructions.
_LINE_COST = 10
#: In one block. More would mostly follow from the first.
MOST_MISTAKES = 20
_GUESS, _REMOVAL = "check that this is what you meant", "leaves it out"


def read_block(directive: Directive) -> list[Location]:
    """The lines between `.name` and `.end_name`."""
    assembly, end = directive.assembly, f".end_{directive.name[1:]}"
    lines = assembly.read_until(lambda line: line.lower().lstrip().startswith(end))
    if lines is None:
        raise directive.refusal("syntax", f"{directive.name} has no {end}", f"Write {end} after its last line.")
    assembly.budget.charge_repeated(len(lines) * _LINE_COST, "steps in descriptors and metadata")
    assembly.block = lines
    return [
        assembly.reader.location(number, text) for number, text in enumerate(lines[:-1], directive.location.line + 1)
    ]


def report(directive: Directive, refusal: Refusal, location: Location, replaced: tuple[int, int] | None = None) -> None:
    """An error, with a fix for each replacement. Unlike an instruction's, such a fix keeps the line's comment."""
    diagnostic = directive.assembly.reporter.report("error", refusal, location)
    if (span := replaced or refusal.span) and refusal.replacements:
        before, after = location.text[: span[0]], location.text[span[1] :]
        fixes = [Fix(before + it + after, False, _GUESS if it else _REMOVAL) for it in refusal.replacements]
        (diagnostic.expansion or diagnostic).fixes[:] = fixes


def require_system(directive: Directive, *systems: str) -> None:
    """Only an object file is for one system. Elsewhere, a program may hold the directives of any."""
    options = directive.assembly.options
    if options.for_linker and options.target_id and options.target_id.system not in systems:
        message = f"{directive.name} is not for {options.target_id.triple}; use -triple=amdgcn-amd-{systems[0]}"
        raise directive.refusal("unsupported-directive", message)


def closest(name: str, names: Collection[str], most: int = 2, likeness: float = 0.75) -> list[str]:
    import difflib

    return difflib.get_close_matches(name[:100].lower(), names, most, likeness)


class DescriptorBlock:
    """The lines of a descriptor, each of which gives a field a value."""

    def __init__(self, directive: Directive) -> None:
        self.directive, self.assembly = directive, directive.assembly
        self.subtarget = self.assembly.settings.subtarget
        self._locations = read_block(directive)
        self._mistakes = 0
        #: False once a line is wrong or a value is unknown.
        self.is_whole = True

    def lines(self) -> Iterator[Directive]:
        """Each with its cursor at the start of the line."""
        for location in self._locations:
            statement = split_line(location.text)
            if self._mistakes < MOST_MISTAKES and (statement.kind != "empty" or statement.labels):
                text = location.text if statement.labels else statement.text
                yield Directive(self.assembly, Statement("directive", text), location)

    @contextmanager
    def reporting(self, location: Location) -> Iterator[None]:
        """A Refusal within it becomes an error at that line."""
        try:
            yield
        except Refusal as refusal:
            self.refuse(refusal, location)

    def refuse(self, refusal: Refusal, location: Location) -> None:
        self.is_whole, self._mistakes = False, self._mistakes + 1
        report(self.directive, refusal, location)

    def reserve(self, size: int) -> Position:
        """Room for the bytes, which are written after the layout."""
        layout = self.assembly.layout
        if layout.section.type == "nobits":
            message = f"{layout.section.name} has no contents, so it cannot hold a descriptor"
            raise self.directive.refusal("descriptor-value", message, "Write .rodata before it.")
        position = layout.position
        (self.assembly.emit.data if layout.section.is_code else layout.emit)(bytes(size))
        return position

    def final_value(self, expression: BoundExpression | int) -> int | None:
        """After the layout. A paste may be part of a file, so only an object file needs every symbol."""
        symbols = self.assembly.symbols
        if isinstance(value := expression if isinstance(expression, int) else symbols.value(expression), int):
            return value
        assert not isinstance(expression, int)
        refusal = symbols.why_unknown(expression)
        if not refusal:
            raise Refusal("not-absolute", "expected absolute expression: the value is not a number", expression.span)
        if self.assembly.options.for_linker or refusal.code != "undefined-symbol":
            raise refusal
        self.is_whole = False
        unchecked = Refusal("unresolved", f"{refusal.message}, so this field is not checked", refusal.span)
        self.assembly.reporter.report("warning", unchecked, expression.location)
        return None
