"""The options that several subcommands have."""

import argparse
import os

from isa_db import ProgramOptions


def allow_intermixed(parser: argparse.ArgumentParser) -> None:
    """Lets options stand between the other words. That is slow to set up, so it is only tried if words are left."""

    def parse(words: list[str]) -> argparse.Namespace:
        arguments, left = parser.parse_known_args(words)
        return parser.parse_intermixed_args(words) if left else arguments

    parser.parse_args = parse  # type: ignore[assignment,method-assign]


def add_targets(parser: argparse.ArgumentParser) -> None:
    help = "a GPU by any of its names, or all; may be repeated"
    parser.add_argument(
        "-t", "--target", action="extend", type=lambda names: names.split(","), metavar="NAME", help=help
    )


def add_settings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--wave", type=int, choices=(32, 64), help="the wave size")
    parser.add_argument("--true16", action=argparse.BooleanOptionalAction, help="16-bit operands are halves (v0.l)")


def add_program(parser: argparse.ArgumentParser) -> None:
    help = "search this directory for .include and .incbin; may be repeated"
    parser.add_argument("-I", "--include-dir", action="append", default=[], metavar="DIRECTORY", help=help)
    help = "define a symbol before the first line; may be repeated"
    parser.add_argument("-defsym", "--defsym", action="append", default=[], metavar="NAME=VALUE", help=help)


def for_program(arguments: argparse.Namespace, file: str = "") -> ProgramOptions:
    """As in llvm-mc, the working directory is searched first. That of `file` comes last."""
    found = ProgramOptions(include_dirs=["", *arguments.include_dir, os.path.dirname(file)])
    if arguments.defsym:
        from app.parameters import symbols

        found["symbols"] = symbols(arguments.defsym)
    return found


def with_symbols(text: str, arguments: argparse.Namespace) -> str:
    """For a link, which has only the text."""
    return "".join(f"{definition}\n" for definition in arguments.defsym) + text


def add_output(parser: argparse.ArgumentParser, linked: str) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--link", action="store_true", help=f"add a link to {linked}")
    parser.add_argument("--server", default="http://127.0.0.1:8000", metavar="URL", help="where links lead")


def add_translation(parser: argparse.ArgumentParser, what: str) -> None:
    """What `encode` and `decode` have in common."""
    parser.add_argument("inputs", nargs="*", metavar="INPUT", help=f"{what}, or files; - or nothing is standard input")
    add_targets(parser)
    add_settings(parser)
    add_output(parser, "the explorer")
    switch = argparse.BooleanOptionalAction
    parser.add_argument("--diagram", action=switch, help="draw the fields (default: for a single instruction)")
    parser.add_argument("--operands", action="store_true", help="add the operands, and what is read and written")
    parser.add_argument("--lanes", action="store_true", help="add lane maps, byte selections and matrix layouts")
    parser.add_argument("--no-fields", action="store_false", dest="fields", help="leave the fields out of the JSON")
    allow_intermixed(parser)


def asks_for_detail(arguments: argparse.Namespace) -> bool:
    """Whether `decode` must say more of each instruction than its fast listing has."""
    return bool(arguments.json or arguments.diagram or arguments.operands or arguments.lanes)
