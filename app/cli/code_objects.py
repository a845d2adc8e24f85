"""`gfxlens decode` of a code object, a bundle or a library, and of long raw code."""

import argparse
import functools
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from app.cli import answers
from app.cli.parallel_output import write_all
from app.cli.reading import Given
from app.cli.terminal import printable, progress, write_lines
from isa_db import Excerpt, RequestError, Result, settings_for
from isa_db.inputs.objects import CodeObject, Function, objects_for
from isa_db.program.disassembly import disassemble_compiled

_MOST_NAMED = 10


class Piece(NamedTuple):
    """A section or a function, to be listed."""

    name: str
    target: str
    wave: int | None
    address: int
    code: memoryview
    #: Names by offset.
    labels: dict[int, str]


def decode_file(given: Given, arguments: argparse.Namespace) -> bool:
    """True if some bytes were no instruction."""
    objects = functools.partial(_chosen_objects, given, arguments.target)
    if arguments.list:
        _list_functions(objects(), arguments)
        return False
    pieces = _kernel(objects, arguments.kernel) if arguments.kernel else _sections(objects())
    if arguments.wave:
        pieces = (piece._replace(wave=arguments.wave) for piece in pieces)
    if arguments.json or arguments.diagram:
        return _explain(pieces, arguments)
    total = 0
    if sys.stderr.isatty() and not arguments.kernel:
        total = sum(len(section.code) for _, found in objects() for section in found.sections)
    return _list(pieces, total, arguments)


def list_raw(code: bytes, targets: Sequence[str], arguments: argparse.Namespace) -> bool:
    chosen = settings_for(targets, arguments.wave, arguments.true16)
    pieces = [Piece("", settings.target, arguments.wave, 0, memoryview(code), {}) for settings in chosen]
    return _list(pieces, len(code) * len(pieces), arguments)


def _chosen_objects(given: Given, names: Sequence[str] | None) -> Iterator[tuple[str, CodeObject]]:
    return objects_for(given.code_objects(), [it.target for it in settings_for(names, None, None)] if names else [])


def _list_functions(objects: Iterable[tuple[str, CodeObject]], arguments: argparse.Namespace) -> None:
    found = ((target, it) for target, each in objects for it in each.functions if (arguments.kernel or "") in it.name)
    if arguments.json:
        entries = [
            {"target": target, "name": it.name, "kernel": it.is_kernel, "wave": it.wave, "size": it.size}
            for target, it in found
        ]
        print(json.dumps({"functions": entries}))
        return
    for target, it in found:
        kind, wave = "kernel" if it.is_kernel else "function", f"wave{it.wave}" if it.wave else "-"
        write_lines([f"{target:<8} {wave:<6} {kind:<8} {it.size:>8}  {it.name}"], sys.stdout)


def _whole(target: str, function: Function) -> Piece:
    return Piece(function.name, target, function.wave, function.address, function.code, {})


def _kernel(objects: functools.partial[Iterator[tuple[str, CodeObject]]], wanted: str) -> Iterator[Piece]:
    """On each target that has it. A whole name wins over parts of others."""
    names = {it.name: None for _, found in objects() for it in found.functions if wanted in it.name}
    if not names:
        raise RequestError("unknown-kernel", f"no kernel has {wanted!r} in its name; --list shows them")
    if wanted not in names and len(names) > 1:
        some = ", ".join(islice(names, _MOST_NAMED)) + ", ..." * (len(names) > _MOST_NAMED)
        raise RequestError("ambiguous-kernel", f"{len(names):,} names have {wanted!r} in them: {some}")
    name = wanted if wanted in names else next(iter(names))
    return (_whole(target, it) for target, found in objects() for it in found.functions if it.name == name)


def _sections(objects: Iterable[tuple[str, CodeObject]]) -> Iterator[Piece]:
    """A section is cut where the wave size changes."""
    for target, found in objects:
        functions: dict[int, list[Function]] = {id(section): [] for section in found.sections}
        for function in found.functions:
            functions[id(function.section)].append(function)
        for section in found.sections:
            own = functions[id(section)]
            waves = {0: own[0].wave if own else None}
            waves |= {it.address - section.address: it.wave for last, it in pairwise(own) if it.wave != last.wave}
            labels: dict[int, dict[int, str]] = {start: {} for start in waves}
            start = 0
            for function in own:
                offset = function.address - section.address
                start = offset if offset in waves else start
                labels[start].setdefault(offset - start, function.name)
            for start, end in pairwise([*waves, len(section.code)]):
                code = section.code[start:end]
                yield Piece(section.name, target, waves[start], section.address + start, code, labels[start])


def _heading(piece: Piece) -> str:
    return ", ".join(filter(None, (piece.target, f"wave{piece.wave}" if piece.wave else "", piece.name))) + ":"


def _excerpt(piece: Piece, arguments: argparse.Namespace) -> Excerpt:
    [settings] = settings_for([piece.target], piece.wave, arguments.true16)
    lines = [_heading(piece)]
    if arguments.link and piece.name:
        lines.append(answers.link(piece.code.hex(" "), [piece.target], arguments, "bytes", piece.wave))
    labels = {offset: printable(name) for offset, name in piece.labels.items()}
    return Excerpt(settings, piece.code, piece.address, labels, "".join(f"{printable(line)}\n" for line in lines))


def _list(pieces: Iterable[Piece], total: int, arguments: argparse.Namespace) -> bool:
    from isa_db import list_code

    with progress(total) as advance:
        errors = write_all(list_code(_excerpt(piece, arguments) for piece in pieces), advance)
    if errors:
        write_lines([f"gfxlens decode: {errors:,} of the rows are not instructions; each says why"], sys.stderr)
    return errors > 0


def _explain(pieces: Iterable[Piece], arguments: argparse.Namespace) -> bool:
    """With --json, one document that has a result for each piece."""
    from app.api.serialize import results_json

    failed, write, before = False, sys.stdout.buffer.write, b'{"results":['
    for piece in pieces:
        results = [
            Result(disassemble_compiled(piece.code, *settings_for([piece.target], piece.wave, arguments.true16)))
        ]
        failed |= answers.has_errors(results)
        if arguments.json:
            # Without the first and last chunks, which open and close a document.
            chunks = (chunk for chunk, _ in pairwise(islice(results_json(results, arguments.fields), 1, None)))
            labels = [{"offset": offset, "name": name} for offset, name in piece.labels.items()]
            about = json.dumps({"name": piece.name, "address": piece.address, "wave": piece.wave, "labels": labels})
            write(before + about[:-1].encode() + b"," + next(chunks).removeprefix(b"{"))
            sys.stdout.buffer.writelines(chunks)
            before = b","
        else:
            write_lines([_heading(piece)], sys.stdout)
            answers.show(results, arguments, piece.name, base=piece.address)
        if arguments.link:
            answers.show_link(piece.code.hex(" "), [piece.target], arguments, "bytes", piece.wave)
    if arguments.json:
        write(before.removeprefix(b",") + b"]}\n")
    return failed
