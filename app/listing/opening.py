"""Turns a state into its listing, and into its porting report."""

from dataclasses import replace
from typing import Any, NamedTuple

import isa_db
from app.listing.state import ListingState
from isa_db.explain.listing import Listing, code_listing, source_listing
from isa_db.explain.porting import Report
from isa_db.explain.settings import Settings, settings_for
from isa_db.inputs.pastes import looks_like_code, read_code
from isa_db.inputs.source import read_source
from isa_db.results import RequestError


class Opened(NamedTuple):
    #: With the target filled in.
    state: ListingState
    listing: Listing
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


def open_listing(state: ListingState) -> Opened:
    given = state.subject.given
    options: dict[str, Any] = {"wave": state.wave, "true16": state.true16}
    if state.target:
        one_target(state.target, state.wave, state.true16)
        options["targets"] = [state.target]
    decoding = isinstance(given, bytes) or (
        looks_like_code(given) if state.format == "auto" else state.format != "assembly"
    )
    if isinstance(given, str) and not decoding:
        results = isa_db.encode(given, **options)
    else:
        results = isa_db.decode(given, format=state.format if isinstance(given, str) else "auto", **options)
    result = results[0]
    settings = one_target(result.target, state.wave, state.true16)
    address, pcs = state.subject.address, []
    if isinstance(given, bytes):
        listing, form = code_listing(result, settings), "machine code"
    elif decoding:
        paste = read_code(given, state.format)
        listing, form = code_listing(result, settings, paste.breaks), f"machine code ({paste.form})"
        address = None if paste.breaks else paste.base_address
        pcs = [listing.at_offset(offset) for offset in paste.pcs if offset < len(paste.code)]
    else:
        source = read_source(given)
        listing, form = source_listing(result, settings, given.split("\n")), "assembly"
        if source.pc_line and listing.rows:
            pcs = [listing.at_line(source.locate(source.pc_line)[0])]
    state = replace(state, target=state.target or result.target)
    return Opened(state, listing, decoding, form, pcs, address, has_target=len(results) == 1)


def port(opened: Opened) -> Report:
    state, source = opened.state, opened.listing.settings
    if not state.to:
        raise RequestError("missing-parameter", "name the target to port to")
    report = new_report(source, opened.decoding, state.to, state.to_wave)
    report.add(opened.listing, state.subject.name)
    return report


def new_report(source: Settings, decoding: bool, to: str, to_wave: int | None) -> Report:
    if decoding:  # bytes are read under one wave size, while each line of assembly may choose
        source = source._replace(wave=source.machine.profile.wave)
    return Report(source, one_target(to, to_wave, None))
