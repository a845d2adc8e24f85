"""Sequences of instructions that the hardware gets wrong (hazards/). store/hazards.py says what the columns mean."""

from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from isa_db.store.hazard_spec import HazardSpec
from isa_db.store.hazards import Event
from isa_db.store.schema import Table


class InstructionClass(Table, name="instruction_class"):
    """One way to belong to a class."""

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    #: Separated by spaces, as are all lists here. Not a target set: these must not tell processors apart for the codec.
    processors: Mapped[str]
    tests: Mapped[str]


class StoredHazard(Table, name="hazard"):
    id: Mapped[int] = mapped_column(primary_key=True)
    title: Mapped[str]
    source: Mapped[str]
    relation: Mapped[str]
    counted: Mapped[str]
    counted_name: Mapped[str]
    lowered_by: Mapped[str]
    #: One instruction to a line.
    fix: Mapped[str]
    repeats_fix: Mapped[bool]
    wave: Mapped[int]
    is_precaution: Mapped[bool]


class HazardEvent(Table, name="hazard_event", record=Event):
    id: Mapped[int] = mapped_column(primary_key=True)
    hazard: Mapped[int] = mapped_column(ForeignKey("hazard.id"))


class HazardDistance(Table, name="hazard_distance"):
    """Some of the processors that have a hazard."""

    id: Mapped[int] = mapped_column(primary_key=True)
    hazard: Mapped[int] = mapped_column(ForeignKey("hazard.id"))
    processors: Mapped[str]
    #: `N`, or `CLASS=N` for each class of producer.
    distances: Mapped[str]


class UncheckedHazard(Table, name="unchecked_hazard"):
    id: Mapped[int] = mapped_column(primary_key=True)
    processors: Mapped[str]
    text: Mapped[str]


class LongestNop(Table, name="longest_nop"):
    processor: Mapped[str] = mapped_column(primary_key=True)
    wait_states: Mapped[int]


def rows(spec: Path) -> Iterator[Table]:
    read = HazardSpec(spec)
    for processors, wait_states in read.longest_nops:
        yield from (LongestNop(processor=it, wait_states=wait_states) for it in sorted(processors))
    for name, processors, tests in read.classes:
        yield InstructionClass(name=name, processors=" ".join(sorted(processors)), tests=" ".join(tests))
    for processors, text in read.unchecked:
        yield UncheckedHazard(processors=" ".join(sorted(processors)), text=text)
    for number, (hazard, places) in enumerate(read.hazards):
        columns = hazard._asdict() | {"id": number, "fix": "\n".join(hazard.fix)}
        del columns["events"], columns["distances"]
        yield StoredHazard(**columns)
        yield from (HazardEvent(event, hazard=number) for event in hazard.events)
        for processors, distances in places:
            yield HazardDistance(hazard=number, processors=" ".join(sorted(processors)), distances=" ".join(distances))
