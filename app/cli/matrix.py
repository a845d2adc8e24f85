"""`gfxlens matrix`."""

import argparse
import sys
from typing import get_args

from app.cli import options
from app.cli.lane_drawing import grid_lines
from app.cli.terminal import write_lines
from app.lanes.export import Colouring, matrix_file
from app.lanes.view import Grid
from isa_db import MatrixName, encode


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("matrix", choices=get_args(MatrixName), help="which of the instruction's matrices")
    parser.add_argument("instruction", help="an MFMA, SMFMAC, WMMA or SWMMAC with its operands")
    parser.add_argument("-t", "--target", required=True, metavar="NAME", help="a GPU by any of its names")
    options.add_settings(parser)
    parser.add_argument("--as", dest="form", choices=("text", "csv", "svg"), default="text", help="(default: text)")
    parser.add_argument("--colour", choices=get_args(Colouring), default="lane", help="of the SVG (default: lane)")


def run(arguments: argparse.Namespace) -> int:
    results = encode(arguments.instruction, [arguments.target], wave=arguments.wave, true16=arguments.true16)
    file = matrix_file(results, arguments.matrix)
    if arguments.form == "text":
        write_lines(grid_lines(Grid(arguments.matrix, file.matrix)), sys.stdout)
    else:
        sys.stdout.buffer.write((file.csv() if arguments.form == "csv" else file.svg(arguments.colour)).encode())
    return 0
