"""What must hold for any assembly, machine code or permalink. The fuzzer and the property tests share these."""

from contextlib import suppress
from urllib.parse import urlencode

import isa_db
from app import parameters, permalinks
from app.api.serialize import results_json
from app.explorer import jobs as explorer_jobs
from app.listing import jobs as listing_jobs
from app.web.jobs import MEDIUM_ALLOWANCE, MOST_WORK, Allowance, Job, Overrun, Visit
from isa_db.codec.assembler import assemble
from isa_db.codec.matching import match_statement
from isa_db.codec.refusal import Refusal
from isa_db.codec.subtarget import load_subtarget
from isa_db.results import RequestError

#: One of each generation. An input's length chooses among them.
TARGETS = ("gfx600", "gfx700", "gfx803", "gfx900", "gfx90a", "gfx950", "gfx1030", "gfx1100", "gfx1200", "gfx1250")


def target_for(given: str | bytes) -> str:
    return TARGETS[len(given) % len(TARGETS)]


def check_statement(line: str) -> None:
    """The assembler's short cut agrees with its full parser."""
    subtarget = load_subtarget(target_for(line), None, None)
    answers = []
    for way in (assemble, match_statement):
        try:
            answers.append(way(subtarget, line, None))
        except Refusal:
            continue
    if answers:
        quick, full = answers
        assert (quick.code, quick.text) == (full.code, full.text)
    check_program(line, subtarget.target)


def check_program(source: str, target: str | None = None) -> None:
    """Every place is within the source, and the answer can be sent."""
    targets = [target or target_for(source)]
    with suppress(RequestError), suppress(Overrun):
        [result] = isa_db.encode(source, targets, budget=Allowance(MEDIUM_ALLOWANCE, MOST_WORK))
        lines = len(source.splitlines()) + 1
        assert all(1 <= (found.line or 1) <= lines for found in result.diagnostics)
        assert all(1 <= (found.line or 0) <= lines for found in result.instructions)
        assert all((found.column or 0) <= (found.end_column or found.column or 0) for found in result.diagnostics)
        b"".join(results_json([result]))
        checked = isa_db.check_program(result.program, budget=Allowance(MEDIUM_ALLOWANCE, MOST_WORK))
        assert all(1 <= (found.line or 1) <= lines for found in checked.diagnostics)


def check_machine_code(code: bytes) -> None:
    """Each instruction shows its own bytes, and its fields cover each bit once."""
    [result] = isa_db.decode(code, [target_for(code)])
    for found in result.instructions:
        assert code[found.offset :].startswith(found.code)
        bits = sorted(bit for field in found.fields for bit in range(field.lsb, field.msb + 1))
        assert bits == list(range(8 * len(found.code)))
    b"".join(results_json([result]))


def check_permalink(query: bytes) -> None:
    """It opens or is refused, as a page and as JSON, and the link that its state makes gives that state again.

    What follows a line end is packed into the link, since no fuzzer would get past zlib's checksum.
    """
    query, _, text = query.partition(b"\n")
    if text:
        query += b"&" + urlencode({"z": permalinks.pack(text)}).encode()
    with suppress(RequestError):
        state = permalinks.read_state(parameters.pairs(query))
        query_of = permalinks.state_query
        assert query_of(permalinks.read_state(parameters.pairs(query_of(state).encode()))) == query_of(state)
        _run(explorer_jobs.read_page(Visit("/", query)))
    with suppress(RequestError):
        path = "/listing/port.json" if b"to=" in query else "/listing.json"
        _run(listing_jobs.Twin(Visit(path, query)))


def _run(job: Job) -> None:
    with suppress(Overrun):
        assert b"<script>" not in b"".join(job.run(Allowance(MEDIUM_ALLOWANCE, MOST_WORK)).chunks)
