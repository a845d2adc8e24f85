"""What must hold for any program, file, descriptor or link. The fuzzer and the property tests share these."""

from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlencode

import orjson

import isa_db
from app import parameters, permalinks
from app.api import check_request
from app.api.serialize import results_json
from app.descriptors import jobs as descriptor_jobs
from app.explorer import jobs as explorer_jobs
from app.listing import jobs as listing_jobs
from app.web.jobs import MEDIUM_ALLOWANCE, MOST_WORK, Allowance, Job, Overrun, Visit
from isa_db.budget import OverBudget
from isa_db.codec.assembler import assemble
from isa_db.codec.matching import match_statement
from isa_db.codec.refusal import Refusal
from isa_db.codec.subtarget import load_subtarget
from isa_db.inputs.objects import is_code_object, read_code_objects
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


def check_program(source: str, target: str | None = None, files: dict[str, str] | None = None) -> None:
    """Every place is within the source, and the answer can be sent."""
    targets = [target or target_for(source)]
    with suppress(RequestError), suppress(Overrun):
        [result] = isa_db.encode(source, targets, files=files or {}, budget=Allowance(MEDIUM_ALLOWANCE, MOST_WORK))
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


def check_long_link(data: bytes) -> None:
    """A function's link, posted as the page's script does. Its lines are the query, the code and the relocations."""
    query, code, relocations, *_ = *data.split(b"\n", 2), b"", b""
    packed = urlencode({"code": permalinks.pack(code), "relocations": permalinks.pack(relocations)})
    body = query + b"&" + packed.encode()
    with suppress(RequestError):
        state = permalinks.read_state(parameters.pairs(body))
        if link := permalinks.permalink(state):
            again = permalinks.read_state(parameters.pairs(link.replace("#", "&").encode()))
            assert permalinks.permalink(again) == link
        _run(explorer_jobs.read_page(Visit("/", b"", body, "application/x-www-form-urlencoded", True, True)))


def check_macros(text: str) -> None:
    """What follows a form feed is a file to include."""
    source, _, included = text.partition("\f")
    check_program(source, "gfx1030", {"a": included})


def check_object_file(source: str) -> None:
    """A program gives a file or an error, and the file reads back with each kernel's descriptor whole."""
    with suppress(OverBudget, Overrun):
        made = isa_db.assemble_object(source, "gfx1030", budget=Allowance(MEDIUM_ALLOWANCE, MOST_WORK))
        assert (made.data is None) == any(it.severity == "error" for it in made.diagnostics)
        if made.data:
            with suppress(RequestError):  # a program may write any bytes where a reader expects notes
                for found in read_code_objects(made.data):
                    assert all(len(it.descriptor) in (0, 64, 256) for it in found.functions)
            check_findings(made.data)
    check_program(source, "gfx1030")


def check_findings(body: bytes) -> None:
    """`/check` answers a file of any kind with JSON, or refuses it."""
    query = b"live=1" if is_code_object(body) else b"live=1&target=" + target_for(body).encode()
    with suppress(RequestError, Overrun):
        job = check_request.read(Visit("/check", query, body, "application/octet-stream", True))
        assert "results" in orjson.loads(b"".join(job.run(Allowance(MEDIUM_ALLOWANCE, MOST_WORK)).chunks))


def check_descriptor(url: bytes) -> None:
    """The page opens or is refused, and each answer's fields cover each bit once."""
    kind, _, query = url.partition(b"?")
    with suppress(RequestError):
        name = isa_db.find_descriptor(kind.decode(errors="replace")).name
        _run(page := descriptor_jobs.read(Visit(f"/descriptors/{name}", query)))
        for result in (it for it in page.query.answer() if it.fields):
            bits = sorted(bit for field in result.fields for bit in range(field.lsb, field.msb + 1))
            assert bits == list(range(8 * len(result.code)))


def _run(job: Job) -> None:
    """No markup of the input's reaches a page, nor the parts of one that the script gets in JSON."""
    with suppress(Overrun):
        reply = job.run(Allowance(MEDIUM_ALLOWANCE, MOST_WORK))
        body = b"".join(reply.chunks).decode()
        pages = orjson.loads(body).get("parts", {}).values() if reply.media_type == "application/json" else [body]
        assert not any("<script>" in html for html in pages)


def on_text(check: Callable[[str], None]) -> Callable[[bytes], None]:
    return lambda data: check(data.decode(errors="replace"))


CHECKS: dict[str, Callable[[bytes], None]] = {
    "statement": on_text(check_statement),
    "program": on_text(check_program),
    "macros": on_text(check_macros),
    "object-file": on_text(check_object_file),
    "machine-code": check_machine_code,
    "check": check_findings,
    "descriptor": check_descriptor,
    "permalink": check_permalink,
    "long-link": check_long_link,
}
