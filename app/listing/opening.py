"""Turns a state into its listing, and into its porting report."""

from dataclasses import replace
from typing import NamedTuple

import isa_db
from app.listing.state import ListingState
from isa_db import DEFAULT_TARGETS, Budget, PortingReport, Program, RequestError, Settings, settings_for
from isa_db.inputs.pastes import looks_like_code
from isa_db.program.disassembly import disassemble_compiled


class Opened(NamedTuple):
    #: With the target filled in.
    state: ListingState
    program: Program
    decoding: bool
    #: The form that the input was taken for.
    form: str
    #: Positions of the rows at which the paste marks a PC.
    pcs: list[int]
    #: The address of offset 0, if the input gives it and no bytes are missing.
    address: int | None
    #: False if neither the state nor the program named a target, so that a default was taken.
    has_target: bool


def one_target(name: str, wave: int | None, true16: bool | None) -> Settings:
    settings, *others = settings_for([name], wave, true16)
    if others:
        raise RequestError("bad-parameter", f"name one target, not {name!r}")
    return settings


def open_listing(state: ListingState, budget: Budget | None = None) -> Opened:
    given = state.subject.given
    if isinstance(given, bytes):
        named, state = state.target, replace(state, target=state.target or DEFAULT_TARGETS[0])
        program = disassemble_compiled(given, one_target(state.target, state.wave, state.true16))
        state = replace(state, true16=program.settings.true16)
        return Opened(state, program, True, "machine code", [], state.subject.address, bool(named))
    if state.target:
        one_target(state.target, state.wave, state.true16)
    targets = [state.target] if state.target else None
    if looks_like_code(given) if state.format == "auto" else state.format != "assembly":
        results = isa_db.decode(
            given, targets, format=state.format, wave=state.wave, true16=state.true16, budget=budget
        )
    else:
        results = isa_db.encode(given, targets, wave=state.wave, true16=state.true16, budget=budget)
    program, has_target = isa_db.with_data_decoded(results[0].program), len(results) == 1
    state = replace(state, target=state.target or program.settings.target)
    if not (reading := program.reading):
        pcs = [
            program.at_line(it.line) for it in program.diagnostics if it.code == "pc" and it.line and program.fragments
        ]
        return Opened(state, program, False, "assembly", pcs, None, has_target)
    pcs = [program.at_offset(offset) for offset in reading.pcs if offset < reading.size]
    address = None if program.breaks else reading.base_address
    return Opened(state, program, True, f"machine code ({reading.form})", pcs, address, has_target)


def port(opened: Opened) -> PortingReport:
    state = opened.state
    if not state.to:
        raise RequestError("missing-parameter", "name the target to port to")
    return isa_db.port(opened.program, state.to, wave=state.to_wave, name=state.subject.name)
