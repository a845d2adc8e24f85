"""`gfxlens lookup`."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from textwrap import wrap

from app.cli import options
from app.cli.drawing import figure, table
from app.cli.terminal import write_lines
from isa_db import settings_for
from isa_db.explain import catalogue, intrinsics
from isa_db.targets import ranges


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "words",
        nargs="+",
        metavar="WORD",
        help="a mnemonic, an intrinsic, a modifier, a GPU, words, or a format and an opcode",
    )
    options.add_targets(parser)
    parser.add_argument("--limit", type=int, default=20, help="of matches to show (default: %(default)s)")
    options.add_output(parser, "the page")
    options.allow_intermixed(parser)


def run(arguments: argparse.Namespace) -> int:
    query, missed = " ".join(arguments.words), False
    for target in [it.target for it in settings_for(arguments.target, None, None)] if arguments.target else [""]:
        found: catalogue.InstructionReference | catalogue.IntrinsicReference | catalogue.SearchResults
        asked: dict[str, str]
        if catalogue.find_mnemonic(query):
            found = catalogue.instruction(query, target or None)
            lines, page, asked = _reference(found), f"instructions/{found.name}", {}
            missed |= not found.encodings
        elif intrinsics.find(query):
            found = catalogue.intrinsic(query)
            lines, page, asked = _intrinsic(found), f"intrinsics/{found.name}", {}
            missed |= any(target in it.processors and it.status == "absent" for it in found.availability)
        else:
            found = catalogue.search(query, target=target, limit=max(arguments.limit, 1))
            lines, page, asked = _matches(found), "instructions", {"q": query}
            missed |= not (found.total or found.intrinsic_total or found.topics)
        if arguments.json:
            from app.catalogue.view import as_json

            sys.stdout.buffer.write(as_json(found) + b"\n")
        else:
            write_lines(lines, sys.stdout)
        if arguments.link:
            from urllib.parse import urlencode

            link = f"{arguments.server.rstrip('/')}/{page}?{urlencode(asked | ({'target': target} if target else {}))}"
            write_lines([link.removesuffix("?")], sys.stderr if arguments.json else sys.stdout)
    return int(missed)


def _reference(found: catalogue.InstructionReference) -> Iterator[str]:
    yield f"{found.name} ({found.category})"
    yield from wrap(f"{found.description} ({found.description_source})", 100)
    usage = found.usage
    meanings = [*usage.operands.items(), *(("address" * (not at), line) for at, line in enumerate(usage.address))]
    yield from (f"    {line}".rstrip() for line in ("", *usage.syntax, *table(meanings), ""))
    for values in usage.tables:
        yield from (f"    {line}".rstrip() for line in (f"{values.title}:", *table(list(values.rows.items())), ""))
    rows = []
    for group in found.availability:
        opcodes = ", ".join(f"{it.format}{it.half and ' ' + it.half} {it.opcode:#x}" for it in group.opcodes)
        instead = " or ".join(other.name for other in group.instead)
        facts = [opcodes or "absent", group.returns, group.needs, instead and f"see {instead}"]
        rows.append((group.title, ranges(group.processors), "; ".join(filter(None, facts))))
    yield from table(rows)
    if not found.encodings:
        yield from ("", f"{found.target} has no {found.name}.")
    for encoding in found.encodings:
        yield from ("", f"{found.target}, {encoding.format} {encoding.opcode:#x}, {encoding.size} bytes:")
        yield from (f"    {it.text}{it.setting and f'  ; {it.setting}'}" for it in encoding.examples)
        places = [(it.name, it.bits, "; ".join(it.takes)) for it in encoding.operands]
        places += [(it.name, it.bits, f"{'; '.join(it.takes)}. {it.meaning}") for it in encoding.modifiers]
        yield from (f"    {line}".rstrip() for line in ("", *figure(encoding.fields), "", *table(places)))
    if found.others or found.intrinsics:
        yield ""
    yield from (f"{other.kind}: {other.name}  {other.note}".rstrip() for other in found.others)
    yield from (f"from: {name}" for name in found.intrinsics)


def _intrinsic(found: catalogue.IntrinsicReference) -> Iterator[str]:
    yield f"{found.name} ({found.kind})"
    yield from wrap(found.retirement, 100) or [found.signature]
    if found.unprobed:
        yield f"It was not measured: {found.unprobed}."
        return
    if not found.exact:
        yield f"The overload {found.overload} was not measured. These are the others."
    yield ""
    rows = []
    for it in found.availability:
        status = "no instruction of its own: moves at most" if it.status == "no instruction" else it.status
        facts = [" ".join(it.instructions), it.status != "present" and status, it.via and f"through {it.via}"]
        rows.append((it.title, ranges(it.processors), "; ".join(fact for fact in facts if fact)))
    yield from table(rows)


def _matches(found: catalogue.SearchResults) -> Iterator[str]:
    if found.note:
        yield found.note
    yield from (f"{it.name} ({it.kind}): {it.text}" for it in found.topics if it.leads)
    yield from table(
        [(hit.name, " ".join(hit.formats[:2]), hit.reason or hit.description) for hit in found.instructions]
    )
    yield from (f"{it.name} ({it.kind}): {it.text}" for it in found.topics if not it.leads)
    yield from (hit.name for hit in found.intrinsics)
    if found.total > len(found.instructions):
        yield f"... and {found.total - len(found.instructions):,} more; see --limit"
    if not (found.total or found.intrinsic_total or found.topics):
        yield f"Nothing matches {found.query!r}."
