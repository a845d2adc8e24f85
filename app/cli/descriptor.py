"""`gfxlens descriptor`."""

import argparse
import sys
from collections.abc import Iterator

from app.cli import answers, options
from app.cli.drawing import figure, table
from app.cli.terminal import write_lines
from app.descriptors.query import DescriptorQuery
from app.descriptors.view import panels_of
from isa_db import DescriptorResult, bit_range, descriptor_list, differences, file_text
from isa_db.targets import ranges

#: More than the library reads, so that it refuses a longer input in its own words.
_MOST_BYTES_READ = 1 << 16


def configure(parser: argparse.ArgumentParser) -> None:
    help = "buffer, image, sampler, kernel or a hardware register; nothing lists them"
    parser.add_argument("kind", nargs="?", metavar="KIND", help=help)
    parser.add_argument("words", nargs="*", metavar="WORD", help="its words; - is standard input, and nothing is zeros")
    options.add_targets(parser)
    parser.add_argument("-k", "--kernel", metavar="NAME", help="WORD is a code object: take this kernel's descriptor")
    parser.add_argument("--word", default="", help="the number or name of the first word given")
    parser.add_argument("--set", action="append", default=[], metavar="FIELD=VALUE", help="may be repeated")
    parser.add_argument("--diagram", action="store_true", help="draw the fields")
    options.add_output(parser, "its page")
    parser.parse_args = parser.parse_intermixed_args  # type: ignore[method-assign]


def run(arguments: argparse.Namespace) -> int:
    if not arguments.kind:
        write_lines(table([(it.name, it.title, ranges(it.targets)) for it in descriptor_list()]), sys.stdout)
        return 0
    data = file_text(sys.stdin.buffer.read(_MOST_BYTES_READ)) if arguments.words == ["-"] else " ".join(arguments.words)
    query = DescriptorQuery(
        arguments.kind, data, tuple(arguments.target or ()), arguments.word, " ".join(arguments.set)
    )
    results = query.answer()
    if arguments.json:
        from app.descriptors.answers import descriptors_json

        sys.stdout.buffer.write(descriptors_json(results) + b"\n")
    else:
        _show(results, arguments, data)
    if arguments.link:
        write_lines([arguments.server.rstrip("/") + query.link()], sys.stderr if arguments.json else sys.stdout)
    return int(any(it.severity == "error" for result in results for it in result.diagnostics))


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
    compared = {label: result.fields for label, result in panels if result.fields}
    if found := differences(list(compared.values())):
        lines = (f"    {it.name}: {it.summary}" for it in found)
        write_lines([f"What differs ({'; '.join(compared)}):", *lines], sys.stdout)


def _rows(result: DescriptorResult, draws: bool) -> Iterator[str]:
    if draws:
        yield from figure(result.fields)
    descriptions = {name: it.meaning for name, it in result.definitions.items()}
    shown = (it for it in result.fields if it.value or it.role != "reserved")
    yield from table(
        [(it.name, bit_range(it.msb, it.lsb), hex(it.value), it.meaning, descriptions.get(it.name, "")) for it in shown]
    )
