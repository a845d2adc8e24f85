"""`gfxlens decode` of a code object, a bundle or a library, and of long raw code."""

import argparse
import json
import sys
from collections.abc import Iterable, Sequence
from itertools import islice

from app.cli import answers, options
from app.cli.parallel_output import write_all
from app.cli.reading import Given
from app.cli.terminal import printable, progress, write_lines
from isa_db import Excerpt, RequestError, Result, Settings, demangled, open_program, settings_for
from isa_db.inputs.objects import Function, Selection, choose_functions

_MOST_NAMED = 10

#: Functions or parts of sections, each with its target.
TargetFunctions = Iterable[tuple[str, Function]]


def decode_files(files: Sequence[Given], arguments: argparse.Namespace) -> bool:
    """True if some bytes were no instruction."""
    if arguments.list:
        for given in files:
            _list_functions(_choose(given, arguments), arguments)
        return False
    if options.asks_for_detail(arguments):
        failures = [_explain(_code(given, arguments), arguments) for given in files]
        return any(failures)
    measured = files if sys.stderr.isatty() and not arguments.kernel else []
    total = sum(
        it.size for given in measured for found in _choose(given, arguments) for it in found.code_object.sections
    )
    # One listing for all, so that an instruction which recurs in another file is decoded once.
    return _list((it for given in files for it in _code(given, arguments)), total, arguments)


def _choose(given: Given, arguments: argparse.Namespace) -> Iterable[Selection]:
    targets = [it.target for it in settings_for(arguments.target, None, None)] if arguments.target else []
    names = [arguments.kernel] if arguments.kernel else []
    return choose_functions(given.code_objects, targets, names, prefer_whole=not arguments.list)


def _code(given: Given, arguments: argparse.Namespace) -> TargetFunctions:
    chosen = _choose(given, arguments)
    if arguments.kernel:
        return one_kernel(chosen, arguments.kernel)
    return ((found.target, it) for found in chosen for it in found.code_object.all_code())


def list_raw(code: bytes, targets: Sequence[str], arguments: argparse.Namespace) -> bool:
    listed = [(it.target, Function.of_bytes(code)) for it in settings_for(targets, None, None)]
    return _list(listed, len(code) * len(listed), arguments)


def _list_functions(chosen: Iterable[Selection], arguments: argparse.Namespace) -> None:
    found = ((each.target, it) for each in chosen for it in each.functions if it.kind != "section")
    if arguments.json:
        entries = [
            {"target": target, "name": it.name, "kernel": it.is_kernel, "wave": it.wave, "size": it.size}
            | {"demangled_name": demangled(it.name)}
            for target, it in found
        ]
        print(json.dumps({"functions": entries}))
        return
    for target, it in found:
        wave = f"wave{it.wave}" if it.wave else "-"
        write_lines([f"{target:<8} {wave:<6} {it.kind:<8} {it.size:>8}  {_both_forms(it.name)}"], sys.stdout)


def _both_forms(name: str) -> str:
    """The mangled name chooses a function for certain, and the other can be read."""
    return name if (readable := demangled(name)) == name else f"{name}  {readable}"


def one_kernel(chosen: Iterable[Selection], wanted: str) -> TargetFunctions:
    """On each target that has it."""
    names, listed = {}, []
    for target, function in ((found.target, it) for found in chosen for it in found.functions):
        names[function.name] = True
        if len(names) == 1:  # any other would only keep its bundle in memory
            listed.append((target, function))
    if not names:
        raise RequestError("unknown-kernel", f"no kernel has {wanted!r} in its name; --list shows them")
    if len(names) > 1:
        some = ", ".join(map(_both_forms, islice(names, _MOST_NAMED))) + ", ..." * (len(names) > _MOST_NAMED)
        raise RequestError("ambiguous-kernel", f"{len(names):,} names have {wanted!r} in them: {some}")
    return listed


def _settings(target: str, function: Function, arguments: argparse.Namespace) -> Settings:
    return settings_for([target], arguments.wave or function.wave, arguments.true16)[0]


def _heading(settings: Settings, function: Function) -> str:
    wave = f"wave{settings.wave}" if settings.wave else ""
    return ", ".join(filter(None, (settings.target, wave, demangled(function.name)))) + ":"


def _excerpt(target: str, function: Function, arguments: argparse.Namespace) -> Excerpt:
    settings = _settings(target, function, arguments)
    lines = [_heading(settings, function)]
    if arguments.link and function.name:
        lines.append(answers.link(function.code.hex(" "), [target], arguments, "bytes", settings.wave))
    heading = "".join(f"{printable(line)}\n" for line in lines)
    return Excerpt(settings, function.code, function.address, function.labels, heading, function.relocations)


def _list(listed: TargetFunctions, total: int, arguments: argparse.Namespace) -> bool:
    from isa_db import list_code

    blocks = list_code((_excerpt(*it, arguments) for it in listed), lambda name: printable(demangled(name)))
    with progress(total) as advance:
        errors = write_all(blocks, advance)
    if errors:
        write_lines([f"gfxlens decode: {errors:,} of the rows are not instructions; each says why"], sys.stderr)
    return errors > 0


def _explain(listed: TargetFunctions, arguments: argparse.Namespace) -> bool:
    """With --json, one document that has a result for each function or part of a section."""
    from app.api.serialize import result_json

    failed, write, before = False, sys.stdout.buffer.write, b'{"results":['
    for target, function in listed:
        settings = _settings(target, function, arguments)
        results = [Result(open_program(function, target, wave=settings.wave, true16=settings.true16))]
        failed |= answers.has_errors(results)
        if arguments.json:
            labels = [{"offset": offset, "name": name} for offset, name in function.labels.items()]
            about = {"name": function.name, "address": function.address, "wave": settings.wave, "labels": labels}
            write(before)
            sys.stdout.buffer.writelines(
                result_json(results[0], about, arguments.fields, arguments.operands, arguments.lanes)
            )
            before = b","
        else:
            write_lines([_heading(settings, function)], sys.stdout)
            answers.show(results, arguments, function.name, base=function.address)
        if arguments.link:
            answers.show_link(function.code.hex(" "), [target], arguments, "bytes", settings.wave)
    if arguments.json:
        write(before.removeprefix(b",") + b"]}\n")
    return failed
