"""`gfxlens export`."""

import argparse
import sys

import orjson

from app.cli import options
from isa_db import RequestError, export


def configure(parser: argparse.ArgumentParser) -> None:
    help = "a GPU by any of its names"
    parser.add_argument("-t", "--target", action="append", required=True, metavar="NAME", help=help)
    options.add_settings(parser)


def run(arguments: argparse.Namespace) -> int:
    target, *others = arguments.target
    if others:
        raise RequestError("bad-parameter", "an export describes one target; run it once for each")
    exported = export(target, wave=arguments.wave, true16=arguments.true16)
    sys.stdout.buffer.write(orjson.dumps(exported, option=orjson.OPT_APPEND_NEWLINE))
    return 0
