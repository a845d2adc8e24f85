"""Finds instructions that come too soon after another. spec/hazards/ has the rules, and docs/hazards.md lists them."""

from collections import defaultdict
from collections.abc import Iterator

from isa_db.analysis.findings import Finding
from isa_db.analysis.flow import FlowGraph
from isa_db.analysis.hazards.classes import ANY_REGISTER
from isa_db.analysis.hazards.search import Hit, find_hits
from isa_db.codec.register_sets import names_of
from isa_db.codec.subtarget import Subtarget
from isa_db.store.queries.hazards import longest_nop, unchecked_hazards_of


def find_hazards(graph: FlowGraph, with_precautions: bool = True) -> Iterator[Finding]:
    """Then a note for each kind of precaution that the function leaves out, at the first place where it does."""
    precautions: defaultdict[str, list[Hit]] = defaultdict(list)
    for hit in find_hits(graph, with_precautions):
        if hit.stage.hazard.is_precaution:
            precautions[hit.stage.hazard.title].append(hit)
        else:
            yield _finding(graph, hit)
    for first, *others in precautions.values():
        note = _finding(graph, first)
        yield note._replace(message=note.message + f" (the first of {len(others) + 1:,} here)" * bool(others))


def unchecked_hazards(subtarget: Subtarget) -> list[str]:
    """The hazards that the target is known to have and that are not looked for, each as a noun phrase."""
    return list(unchecked_hazards_of(subtarget.target))


def _finding(graph: FlowGraph, hit: Hit) -> Finding:
    hazard, cause = hit.stage.hazard, hit.cause
    verb = "follows" if hazard.is_precaution else "comes too soon after"
    message = f"{graph.text(hit.at).partition(' ')[0]} {verb} {graph.describe(cause)}"
    written, read = hit.registers & graph.steps[cause].writes, hit.registers & graph.steps[cause].reads
    if hit.registers != ANY_REGISTER:
        message += f", which {'writes' if written else 'reads'} {', '.join(names_of(graph.subtarget, written or read))}"
    message += f": {_shortfall(graph, hit, cause)}"
    insert = hazard.fix * (hit.missing if hazard.repeats_fix else 1) or _nops(graph.subtarget, hit.missing)
    help = f"{hazard.title}. Source: {hazard.source}."
    return Finding("hazard", hit.at, message, cause, insert, help, "note" if hazard.is_precaution else "warning")


def _shortfall(graph: FlowGraph, hit: Hit, cause: int) -> str:
    hazard = hit.stage.hazard
    if not hazard.distances:
        return f"it needs {' and '.join(hazard.fix)} first"
    opened = graph.steps[cause].hazards.opens
    needed = (hit.stage.opening.within or next(n for stage, n, _ in opened if stage.hazard is hazard)) - hit.lowered
    there, noun = needed - hit.missing, hazard.counted_name or "wait state"
    between = f"there is 1 {noun} between them" if there == 1 else f"there are {there} {noun}s between them"
    if hazard.is_precaution:
        return f"{between}, and LLVM leaves {needed} as a precaution"
    return f"{between}, and {needed} {'is' if needed == 1 else 'are'} needed"


def _nops(subtarget: Subtarget, wait_states: int) -> tuple[str, ...]:
    longest = longest_nop(subtarget.target)
    return tuple(f"s_nop {min(left, longest) - 1}" for left in range(wait_states, 0, -longest))
