"""A porting report, by the rows of the program that it is about."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from isa_db import Diagnostic, PortedInstruction, PortingReport, Program, Severity


class PortedRows:
    def __init__(self, report: PortingReport, program: Program) -> None:
        self.report, self._program = report, program

    @cached_property
    def _places(self) -> dict[int, list[int]]:
        places: dict[int, list[int]] = {}
        for index, outcome in enumerate(self.report.outcomes):
            places.setdefault(id(outcome), []).append(index)
        return places

    def places(self, instructions: list[PortedInstruction]) -> list[int]:
        """Every fragment that is one of these."""
        return sorted(index for it in instructions for index in self._places.get(id(it), ()))

    def problems(self) -> Iterator[Diagnostic]:
        for index, it in enumerate(self.report.outcomes):
            if it and it.verdict in ("refused", "changed"):
                yield self._diagnostic(index, it)
        yield from self.report.findings

    def diagnostics_at(self, index: int) -> list[Diagnostic]:
        """What becomes of a fragment, and what it must then wait for."""
        found = [it for it in self.report.findings if self._program.fragment_of(it) == index]
        if (outcome := self.report.outcomes[index]) and outcome.cause:
            found.insert(0, self._diagnostic(index, outcome))
        return [replace(it, message=f"on {self.report.destination.target}: {it.message}") for it in found]

    def _diagnostic(self, index: int, it: PortedInstruction) -> Diagnostic:
        fragment = self._program.fragments[index]
        severity: Severity = "note" if it.verdict == "different" else "warning"
        return Diagnostic(severity, it.cause, it.message, it.help, it.fixes, fragment.line, offset=fragment.offset)
