"""`gfxlens descriptor`."""

import argparse
import sys
from collections.abc import Iterator

from app.cli import answers, options, reading
from app.cli.drawing import figure, table
from app.cli.terminal import write_lines
from app.descriptors.query import DescriptorQuery
from app.descriptors.view import panels_of
from isa_db import (
    DescriptorResult,
    RequestError,
    bit_range,
    descriptor_list,
    differences,
    find_descriptor,
    settings_for,
    words_text,
)
from isa_db.targets import ranges


def configure(parser: argparse.ArgumentParser) -> None:
    help = "buffer, image, sampler, kernel or a hardware register; nothing lists them"
    parser.add_argument("kind", nargs="?", metavar="KIND", help=help)
    parser.add_argument(
        "words", nargs="*", metavar="WORD", help="its words, or a file; - is standard input, and nothing is zeros"
    )
    options.add_targets(parser)
    parser.add_argument("-k", "--kernel", metavar="NAME", help="in a code object, the kernel's name or a part of it")
    parser.add_argument("--word", default="", help="the number or name of the first word given")
    parser.add_argument("--set", action="append", default=[], metavar="FIELD=VALUE", help="may be repeated")
    parser.add_argument("--diagram", action="store_true", help="draw the fields")
    options.add_output(parser, "its page")
    options.allow_intermixed(parser)


def run(arguments: argparse.Namespace) -> int:
    if not arguments.kind:
        write_lines(table([(it.name, it.title, ranges(it.targets)) for it in descriptor_list()]), sys.stdout)
        return 0
    query = DescriptorQuery(arguments.kind, "", tuple(arguments.target or ()), arguments.word, " ".join(arguments.set))
    queries = (
        [it for given in reading.inputs(arguments.words) for it in _read(given, query, arguments.kernel)]
        if arguments.words
        else [query]
    )
    results = [result for it in queries for result in it.answer()]
    if arguments.json:
        from app.descriptors.answers import descriptors_json

        sys.stdout.buffer.write(descriptors_json(results) + b"\n")
    else:
        _show(results, arguments, queries[0].data)
    if arguments.link:
        links = (arguments.server.rstrip("/") + it.link() for it in queries)
        write_lines(links, sys.stderr if arguments.json else sys.stdout)
    return int(any(it.severity == "error" for result in results for it in result.diagnostics))


def _read(given: reading.Given, query: DescriptorQuery, kernel: str | None) -> Iterator[DescriptorQuery]:
    """A code object gives one query for each target that it has the kernel for."""
    if given.kind() != "code object":
        yield query._replace(data=given.text("give its words in hex"))
        return
    from app.cli.code_objects import one_kernel
    from isa_db.inputs.objects import choose_functions

    if find_descriptor(query.kind).name != "kernel" or not kernel or query.word:
        raise RequestError("bad-parameter", f"{given.name} is a code object: ask for `kernel`, with -k NAME")
    targets = [it.target for it in settings_for(query.targets, None, None)] if query.targets else []
    for target, function in one_kernel(choose_functions(given.code_objects, targets, [kernel]), kernel):
        if not function.descriptor:
            raise RequestError("unknown-kernel", f"{function.name} has no kernel descriptor")
        kind = "kernel" if len(function.descriptor) == find_descriptor("kernel").size else "kernel_code"
        yield query._replace(kind=kind, data=words_text(function.descriptor), targets=(target,))


def _show(results: list[DescriptorResult], arguments: argparse.Namespace, data: str) -> None:
    panels = panels_of(results)
    for label, result in panels:
        if result.fields:
            write_lines(
                [f"{label}: {result.text}", *(f"    {it}" for it in _rows(result, arguments.diagram))], sys.stdout
            )
        sys.stdout.flush()
        for it in result.diagnostics:
            write_lines(answers.diagnostic_lines(it, label, result.kind, data.split("\n"), 0), sys.stderr)
    compared = [it for it in panels if it.result.fields]
    if found := differences([it.result.fields for it in compared]):
        lines = (f"    {it.name}: {it.summary}" for it in found)
        write_lines([f"What differs ({'; '.join(it.label for it in compared)}):", *lines], sys.stdout)


def _rows(result: DescriptorResult, draws: bool) -> Iterator[str]:
    if draws:
        yield from figure(result.fields)
    descriptions = {name: it.meaning for name, it in result.definitions.items()}
    shown = (it for it in result.fields if it.value or it.role != "reserved")
    yield from table(
        [(it.name, bit_range(it.msb, it.lsb), hex(it.value), it.meaning, descriptions.get(it.name, "")) for it in shown]
    )
