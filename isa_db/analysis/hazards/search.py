"""Follows the open stages of hazards through a function, along every path, to the consumers that come too early."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from isa_db.analysis.flow import BasicBlock, FlowGraph
from isa_db.analysis.hazards.classes import ANY_REGISTER, field_bits
from isa_db.analysis.hazards.stages import Part, Stage, Stages, stages_of
from isa_db.analysis.steps import Step
from isa_db.analysis.worklist import settle
from isa_db.codec.register_sets import RegisterSet

#: Registers at risk, and who put them there: an instruction's index, or the two `AtRisk` that this one unites.
#: Plain tuples, since one is made for most producers.
AtRisk = tuple[RegisterSet, Any]
#: For an open stage: by the count at which the risk ends, and by what the hazard's relation compares.
Risks = dict[tuple[int, Hashable], AtRisk]
#: By the stage's bit. Counters start from 0 in each block.
State = dict[int, Risks]

#: Only a join of very many paths has more at the start of a block. Following those is charged to the budget.
_USUAL_RISKS = 256
_RISKS_TO_A_LINE = 8


class Hit(NamedTuple):
    at: int
    stage: Stage
    #: Those that the two instructions have in common.
    registers: RegisterSet
    at_risk: AtRisk
    #: What the distance lacks, and what the consumer's own field has taken off it.
    missing: int
    lowered: int

    @property
    def cause(self) -> int:
        origin = self.at_risk[1]
        while not isinstance(origin, int):
            origin = origin[0 if origin[0][0] & self.registers else 1][1]
        return origin


def find_hits(graph: FlowGraph, with_precautions: bool) -> Iterator[Hit]:
    """In the order of the code."""
    stages = stages_of(graph.subtarget)
    if not (producers := _producers(graph, stages, with_precautions)):
        return
    walker = _Walker(graph.steps, stages.by_bit)
    states: defaultdict[BasicBlock, State] = defaultdict(dict)
    hits: dict[int, list[Hit]] = {}

    def run(block: BasicBlock) -> list[BasicBlock]:
        if block not in producers and block not in states:
            return []
        if (risks := sum(map(len, states[block].values()))) > _USUAL_RISKS:
            graph.budget.charge(risks * (block.end - block.start) // _RISKS_TO_A_LINE, "hazards that meet at joins")
        state, hits[block.number] = walker.walk(block, states[block], producers.get(block, {}))
        if not state or block.exit in ("call", "unknown"):
            return []
        return [it for it in block.successors if _join(states[it], state)]

    settle(graph, run, graph.blocks)
    for number in sorted(hits):
        yield from hits[number]


def _producers(graph: FlowGraph, stages: Stages, with_precautions: bool) -> dict[BasicBlock, dict[int, int]]:
    """The producers that a consumer may follow too soon: by block and index, the bits of the look-ahead that say so."""
    opened = closed = 0
    for part in stages.assign_parts(graph.distinct_steps):
        opened, closed = opened | part.opened, closed | part.closed
    # A hazard is possible if each instruction of its sequence is somewhere in the function.
    possible = [first for first, chain in stages.chains if first.bit & opened and chain & closed == chain]
    if not (possible := [it for it in possible if with_precautions or not it.hazard.is_precaution]):
        return {}
    always = sum(it.top_bits(ANY_REGISTER, 1) for it in possible if not it.longest)
    anything = sum(it.top_bits(ANY_REGISTER, it.longest) for it in possible)
    steps, shifting = graph.steps, stages.shifting
    at_start, producers = [anything] * len(graph.blocks), {}  # a loop's head is yet to be seen at its end
    for block in reversed(graph.blocks):
        ahead, found = always, {}
        for successor in block.successors:
            ahead |= at_start[successor.number]
        for index in range(block.end - 1, block.start - 1, -1):
            part = steps[index].hazards
            if ahead:
                if too_near := part.too_near & ahead:
                    found[index] = too_near
                ahead = ahead >> 1 & shifting | always
            if announced := part.announces & anything:
                ahead |= announced
        at_start[block.number] = ahead
        if found:
            producers[block] = found
    return producers


def _join(state: State, other: State) -> bool:
    """Returns whether `state` grew."""
    has_grown = False
    for bit, others in other.items():
        risks = state.setdefault(bit, {})
        for key, at_risk in others.items():
            if (known := risks.get(key)) is None or at_risk[0] & ~known[0]:
                risks[key], has_grown = _unite(at_risk, known), True
    return has_grown


def _unite(newer: AtRisk, older: AtRisk | None) -> AtRisk:
    return (newer[0] | older[0], (newer, older)) if older and older[0] & ~newer[0] else newer


class _Walker:
    def __init__(self, steps: list[Step], stages: dict[int, Stage]) -> None:
        self._steps = steps
        self._stages = stages
        self._state: State = {}
        self._hits: list[Hit] = []

    def walk(self, block: BasicBlock, at_start: State, producers: dict[int, int]) -> tuple[State, list[Hit]]:
        """What is at risk at the block's end, and the hits in it."""
        state = self._state = {bit: dict(risks) for bit, risks in at_start.items()}
        self._hits = []
        is_open, counters, start = sum(state), 0, block.start if state else min(producers)
        for index, step in enumerate(self._steps[start : block.end], start):
            part = step.hazards
            if part.touched & is_open:
                self._touch(index, step, part.closed & is_open, counters)
                is_open = sum(state)
            counters += part.counts
            if index in producers:
                for stage, distance, too_near in part.opens:
                    if too_near & producers[index] and (registers := stage.opened_on.of(step)):
                        mark = stage.hazard.relation and _mark(stage, step, registers)
                        end = stage.count(counters) + distance
                        risks = state.setdefault(stage.bit, {})
                        risks[end, mark] = _unite((registers, index), risks.get((end, mark)))
                        is_open |= stage.bit
        at_end = {}
        for bit, risks in state.items():
            now = self._stages[bit].count(counters)
            if left := {(end - now, mark): it for (end, mark), it in risks.items() if end > now}:
                at_end[bit] = left
        return at_end, self._hits

    def _touch(self, index: int, step: Step, closed: int, counters: int) -> None:
        """The instruction ends a stage that is open, or closes those of the set `closed`."""
        state, hits, moved = self._state, [], []
        part: Part = step.hazards
        while closed:
            stage = self._stages[closed & -closed]  # its lowest bit
            closed ^= stage.bit
            if not (risks := state[stage.bit]):
                continue
            now = stage.count(counters)
            for key, at_risk in list(risks.items()):
                if key[0] <= now:
                    del risks[key]
                elif stage.following:
                    moved += _moved(stage.following, index, step, key, at_risk, counters + part.counts)
                elif at_risk[0] & step.uses or at_risk[0] == ANY_REGISTER or not stage.closed_on.is_given:
                    hits += _hit(stage, index, step, key[1], at_risk, key[0] - now)
            if not risks:
                del state[stage.bit]
        if hits:
            self._report(hits, counters)
        for stage, selection in part.ends:
            if risks := state.pop(stage.bit, {}):
                kept, now = ~selection.of(step), stage.count(counters)
                if left := {key: (it[0] & kept, it[1]) for key, it in risks.items() if it[0] & kept and key[0] > now}:
                    state[stage.bit] = left
        for stage, key, at_risk in moved:
            risks = state.setdefault(stage.bit, {})
            risks[key] = _unite(at_risk, risks.get(key))

    def _report(self, hits: list[Hit], counters: int) -> None:
        """Keeps the worst hit for each fix, and forgets the risks that the fix ends, so that one fault is one hit."""
        mended: dict[tuple[str, ...], int] = {}
        for hit in sorted(hits, key=lambda it: (it.stage.hazard.is_precaution, -it.missing)):
            if hit.missing <= mended.get(fix := hit.stage.hazard.fix, 0):
                continue
            mended[fix] = hit.missing
            self._hits.append(hit)
            pads = hit.stage.hazard.repeats_fix or not fix
            for bit, risks in self._state.items():
                stage = self._stages[bit]
                # A precaution may be left out, so it hides no hazard.
                is_hidden = stage.hazard.is_precaution or not hit.stage.hazard.is_precaution
                if stage.hazard.fix == fix and not stage.following and is_hidden:
                    then = stage.count(counters) + hit.missing
                    self._state[bit] = {key: it for key, it in risks.items() if pads and key[0] > then}


def _mark(stage: Stage, step: Step, registers: RegisterSet) -> Hashable:
    """What the hazard's relation compares of two instructions."""
    if stage.hazard.relation.endswith("opcode"):
        return step.operation.mnemonic
    return _field(step, "id") if stage.hazard.relation == "same-hardware-register" else registers


def _field(step: Step, name: str) -> int:
    return bits.get(step.instruction.word) if step.instruction and (bits := field_bits(step.instruction, name)) else 0


def _moved(
    stage: Stage, index: int, step: Step, key: tuple[int, Any], at_risk: AtRisk, counters: int
) -> list[tuple[Stage, tuple[int, Hashable], AtRisk]]:
    """What is at risk in `stage`, once an instruction in the middle of a sequence has opened it."""
    end, mark = key
    if stage.opening.within:
        end = stage.count(counters) + stage.opening.within
    if stage.opened_on.is_given:
        own, earlier = stage.opened_on.of(step), at_risk[0]
        if stage.hazard.relation == "both-registers":
            mark, own = own, own and earlier & ~own and own | earlier
        else:
            own &= earlier
        at_risk = own, index
    return [(stage, (end, mark), at_risk)] if at_risk[0] else []


def _hit(stage: Stage, index: int, step: Step, mark: Any, at_risk: AtRisk, missing: int) -> list[Hit]:
    hazard, own = stage.hazard, stage.closed_on.of(step)
    if not (common := own & at_risk[0]):
        return []
    if hazard.relation == "both-registers":
        if not (common & mark and common & ~mark):
            return []
    elif hazard.relation and (mark == _mark(stage, step, own)) != hazard.relation.startswith("same"):
        return []
    lowered = max(hazard.distances[""] - _field(step, hazard.lowered_by), 0) if hazard.lowered_by else 0
    return [Hit(index, stage, common, at_risk, missing - lowered, lowered)] if missing > lowered else []
