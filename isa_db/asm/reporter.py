"""Collects a program's diagnostics, and gives each its place."""

from collections.abc import Iterator
from contextlib import contextmanager

from isa_db.asm.statements import split_line
from isa_db.codec.refusal import Refusal
from isa_db.results import Diagnostic, Expansion, Location, Severity


def diagnostic_of(severity: Severity, refusal: Refusal, text: str) -> Diagnostic:
    start, end = refusal.span or (len(text) - len(text.lstrip()), len(text.rstrip()))
    end = max(end, start + 1)
    return Diagnostic(severity, refusal.code, refusal.message, refusal.help, [], None, start + 1, end + 1)


class Reporter:
    def __init__(self) -> None:
        #: The statement that is being read.
        self.location = Location(0, "")
        self._notes: dict[str, Diagnostic] = {}
        self._on_lines: list[Diagnostic] = []
        self._in_expansions: dict[object, Diagnostic] = {}

    def report(self, severity: Severity, refusal: Refusal, location: Location | None = None) -> Diagnostic:
        location = location or self.location
        return self.add(diagnostic_of(severity, refusal, location.text), location)

    @contextmanager
    def reporting(self, location: Location) -> Iterator[None]:
        """A Refusal within it becomes an error at that line."""
        try:
            yield
        except Refusal as refusal:
            self.report("error", refusal, location)

    def note(self, code: str, message: str) -> None:
        """About the whole program, and given once."""
        if message not in self._notes:
            self._notes[message] = Diagnostic("note", code, message)

    def add(self, diagnostic: Diagnostic, location: Location) -> Diagnostic:
        """Its columns count in the location's text. A repetition that says the same again is not reported again."""
        *inner, outermost = location.chain()
        diagnostic.line = outermost.line
        if inner:
            key = outermost.line, *location[:3], diagnostic.column, diagnostic.message
            if key in self._in_expansions and diagnostic.code != "print":
                return self._in_expansions[key]
            self._in_expansions[key] = diagnostic
            diagnostic.expansion = Expansion(
                location, diagnostic.column or 1, diagnostic.end_column or 2, diagnostic.fixes
            )
            call = split_line(outermost.text).text.rstrip()
            diagnostic.column, diagnostic.end_column = len(call) - len(call.lstrip()) + 1, len(call) + 1
            diagnostic.fixes = []
        self._on_lines.append(diagnostic)
        return diagnostic

    def diagnostics(self) -> list[Diagnostic]:
        return [*self._notes.values(), *sorted(self._on_lines, key=lambda diagnostic: diagnostic.line or 0)]
