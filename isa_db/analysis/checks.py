"""Runs every check on each function of a program or a code object."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, chain, count, islice
from typing import ClassVar

from isa_db.analysis.findings import Finding
from isa_db.analysis.flow import FlowGraph
from isa_db.analysis.hazards import find_hazards, unchecked_hazards
from isa_db.analysis.inline_asm import InlineAssembly
from isa_db.analysis.liveness import Liveness, indexes_registers
from isa_db.analysis.program_flow import code_by_function
from isa_db.analysis.reporting import about_code, about_source, has_numbered_branches
from isa_db.analysis.resources import (
    RegisterCounts,
    Resources,
    count_registers,
    find_undeclared_registers,
    resources_of,
)
from isa_db.analysis.steps import UNKNOWN
from isa_db.analysis.waits import find_missing_waits, waited_for
from isa_db.budget import Budget
from isa_db.codec.register_sets import MODE, RegisterSet, names_of
from isa_db.codec.settings import Settings
from isa_db.codec.subtarget import Subtarget
from isa_db.inputs.objects import Selection
from isa_db.program.program import Program
from isa_db.results import Diagnostic
from isa_db.store.queries.waits import wait_rules

#: The codes of the diagnostics that are findings.
FINDING_CODES = frozenset({"missing-wait", "hazard", "undeclared-register", "early-clobber"})
#: In one function.
MOST_FINDINGS = 1000
#: Wording a finding is as much work as this many lines.
_FINDING_WORK = 5


@dataclass
class CheckedFunction(Resources):
    #: Empty for code that no symbol names.
    name: str = ""
    is_kernel: bool = False
    wave: int = 64
    instructions: int = 0
    #: Of its first instruction: the line, the offset in its section, and in a Program the fragment.
    line: int | None = None
    offset: int = 0
    fragment: int | None = None
    #: If they were asked for: how many registers are live as each instruction starts, with its line or else its offset.
    live: list[tuple[int, RegisterCounts]] | None = None


@dataclass
class CheckResult:
    """One target's answer. The methods name an instruction by its index in `program.fragments`."""

    scope: ClassVar[str] = (
        "Checked: waits for registers, hazards, and registers against the descriptor. Not checked: waits that order"
        " memory, such as those before a barrier or after a load to LDS."
    )

    target: str
    #: The input's own errors, then the findings in the order of the code, with notes on what was not checked.
    diagnostics: list[Diagnostic] = field(default_factory=list)
    functions: list[CheckedFunction] = field(default_factory=list)
    #: For a code object in a bundle, the processor with its features, such as gfx90a:xnack+.
    target_id: str | None = None
    #: None for a code object.
    program: Program | None = field(default=None, repr=False)
    _graphs: list[FlowGraph] = field(default_factory=list, repr=False, compare=False)
    _live: dict[FlowGraph, Liveness] = field(default_factory=dict, repr=False, compare=False)

    @property
    def findings(self) -> list[Diagnostic]:
        return [it for it in self.diagnostics if it.code in FINDING_CODES and it.severity != "note"]

    @property
    def passes(self) -> bool:
        """It has neither a finding nor an error."""
        return not self.findings and not any(it.severity == "error" for it in self.diagnostics)

    @cached_property
    def _ranks(self) -> tuple[dict[int, int], list[int]]:
        """With the steps of all functions counted through: the rank of each fragment, and of each function's first."""
        fragments = chain.from_iterable(it.fragment_indices for it in self._graphs)
        return dict(zip(fragments, count())), [0, *accumulate(len(it.steps) for it in self._graphs)]

    def _place(self, fragment: int) -> tuple[int, int] | None:
        """Its function's number, and its index there."""
        ranks, firsts = self._ranks
        if (rank := ranks.get(fragment)) is None:
            return None
        return (number := bisect_right(firsts, rank) - 1), rank - firsts[number]

    def function_at(self, fragment: int) -> CheckedFunction | None:
        return self.functions[place[0]] if (place := self._place(fragment)) else None

    def live_at(self, fragment: int) -> tuple[list[str], RegisterCounts] | None:
        """The registers that hold a value that may yet be read, as the instruction starts. None for padding."""
        if not (place := self._place(fragment)):
            return None
        if (graph := self._graphs[place[0]]) not in self._live:
            self._live[graph] = Liveness(graph)
        live = self._live[graph].before(place[1])
        return names_of(graph.subtarget, live & ~MODE), count_registers(graph.subtarget, live)

    def waited_for(self, fragment: int) -> list[int] | None:
        """The earlier instructions that a wait is the first to wait for. None if it is no wait."""
        if not (place := self._place(fragment)):
            return None
        found = waited_for(graph := self._graphs[place[0]], place[1])
        return None if found is None else [graph.fragment_indices[it] for it in found]


def _find_all(graph: FlowGraph, outputs: Mapping[int, RegisterSet] | None = None) -> Iterator[Finding]:
    """Missing waits and hazards. `outputs` is as `find_missing_waits` takes it."""
    yield from find_missing_waits(graph, outputs or {})
    yield from find_hazards(graph)


def unchecked(subtarget: Subtarget) -> list[str]:
    """What the checks leave out on this target in particular."""
    return [*wait_rules(subtarget.target).unchecked, *unchecked_hazards(subtarget)]


def check_program(program: Program, budget: Budget, with_live: bool = False, most: int = MOST_FINDINGS) -> CheckResult:
    """`most` is the limit on the findings in one function."""
    result = CheckResult(program.settings.target, [*program.diagnostics], program=program)
    inline = InlineAssembly.of(program, budget)
    for code in code_by_function(program, budget, inline.breaks if inline else ()):
        budget.check()
        result._graphs.append(graph := code.graph)
        result.functions.append(_summary(graph, with_live))
        typed = program.declared_registers.get(graph.name)
        outputs = inline.outputs(graph) if inline else {}
        found = chain(find_undeclared_registers(graph, typed), _find_all(graph, outputs), _limits(graph))
        result.diagnostics += diagnostics_for(_first_in_order(found, budget, most), graph, program, inline)
        result.diagnostics += inline.find_early_clobbers(graph) if inline else ()
    result.diagnostics += _coverage(program.settings.subtarget)
    return result


def diagnostics_for(
    findings: Iterable[Finding], graph: FlowGraph, program: Program, inline: InlineAssembly | None
) -> list[Diagnostic]:
    if program.reading:
        return [about_code(it, graph) for it in findings]
    exact = not has_numbered_branches(graph)
    diagnostics = (about_source(it, graph, program, inline.columns if inline else None, exact) for it in findings)
    return list({_identity(it): it for it in diagnostics}.values())  # a macro's line is judged at each call


def check_code_objects(
    selections: Iterable[Selection], settings: Callable[[str], Settings], budget: Budget, with_live: bool = False
) -> list[CheckResult]:
    """One result for each target ID. A diagnostic's offset counts from the start of its function."""
    from isa_db.analysis.bulk_flow import GraphMaker

    results, maker = dict[str, CheckResult](), GraphMaker()
    for selection in selections:
        asked, target_id = settings(selection.target), selection.target_id
        if target_id not in results:
            notes = asked.opening_notes() + _coverage(asked.subtarget)
            results[target_id] = CheckResult(asked.target, notes, target_id=target_id)
        result = results[target_id]
        for function in (it for it in selection.functions if it.size):
            budget.charge(function.size // 4, "dwords")
            graph = maker.graph(function, asked._replace(wave=asked.wave or function.wave))
            graph.budget = budget
            result.functions.append(_summary(graph, with_live))
            findings = chain(_undecoded(graph), find_undeclared_registers(graph), _find_all(graph), _limits(graph))
            result.diagnostics += (about_code(it, graph) for it in _first_in_order(findings, budget, MOST_FINDINGS))
    return list(results.values())


def _summary(graph: FlowGraph, with_live: bool) -> CheckedFunction:
    function, resources = graph.function, resources_of(graph)
    found = CheckedFunction(**vars(resources))
    found.name, found.is_kernel = graph.name, bool(function and function.is_kernel)
    found.wave, found.instructions, found.line = graph.subtarget.wave, len(graph.steps), graph.line(0)
    found.offset = function.offset if function else graph.offsets[0]
    found.fragment = graph.fragment_indices[0] if graph.fragments else None
    if with_live:
        live = map(Liveness(graph).before, range(len(graph.steps)))
        counts = (count_registers(graph.subtarget, it) for it in live)
        found.live = [(graph.line(index) or graph.offsets[index], it) for index, it in enumerate(counts)]
    return found


def _first_in_order(findings: Iterator[Finding], budget: Budget, most: int) -> Iterator[Finding]:
    first = list(islice(findings, most + 1))
    budget.charge(len(first) * _FINDING_WORK, "lines' worth of findings")
    yield from sorted(first[:most], key=lambda it: it.at)
    for it in first[most:]:
        message = f"this function has more than {most:,} findings, and the rest are left out"
        yield Finding("more-findings", it.at, message, severity="note")


def _identity(diagnostic: Diagnostic) -> object:
    inner = diagnostic.expansion and diagnostic.expansion.location[:3]
    return diagnostic.code, diagnostic.line, diagnostic.column, inner or diagnostic.message


def _undecoded(graph: FlowGraph) -> Iterator[Finding]:
    if UNKNOWN in graph.distinct_steps:
        message = f"{graph.steps.count(UNKNOWN):,} places in this function hold no instruction, and are not checked"
        yield Finding("undecoded", graph.steps.index(UNKNOWN), message, help="Decode it to see why.", severity="error")


def _limits(graph: FlowGraph) -> Iterator[Finding]:
    """One note for each way in which the function does what the checks cannot follow."""
    is_callee = graph.function and graph.function.kind == "function"
    for exit, what, help in (
        ("call", "a call", "What is pending before it is taken to be done after it, as the calling convention has it."),
        ("jump", "a jump to code that is not known", "What is pending here is not checked where it lands."),
        ("unknown", "data that may run as code", "What is pending before it is not checked after it."),
    ):
        places = [it.end - 1 for it in graph.blocks if it.exit == exit and (it.predecessors or not it.number)]
        if exit == "jump" and is_callee:  # that is how it returns
            places = [it for it in places if not graph.text(it).endswith("s[30:31]")]
        elif exit == "unknown":  # an error speaks for itself
            places = [it for it in places if graph.fragments and graph.fragments[it].format == "DATA"]
        if places:
            more = f", the first of {len(places):,} in this function" * (len(places) > 1)
            yield Finding("not-followed", places[0], f"the checks stop at {what}{more}", help=help, severity="note")
    if (at := indexes_registers(graph)) is not None:
        message = "this chooses a register by M0, and the checks see only the one that is named"
        yield Finding("not-followed", at, message, severity="note")


def _coverage(subtarget: Subtarget) -> list[Diagnostic]:
    if not (left_out := unchecked(subtarget)):
        return []
    message = f"{subtarget.target} is only partly covered. Not checked: {'; '.join(left_out)}"
    return [Diagnostic("note", "partly-covered", message)]
