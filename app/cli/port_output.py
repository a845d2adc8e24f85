"""`gfxlens port -o`: writes the ported program."""

import argparse
import re
import sys
from pathlib import Path

from app.cli import options
from app.cli.terminal import printable, write_lines
from isa_db import PortingReport, Program, RequestError, ported_source


class PortedFile:
    """Gathers the programs of one input."""

    def __init__(self, input_name: str, arguments: argparse.Namespace) -> None:
        self._options, self._output = options.for_program(arguments, input_name), arguments.output
        self._texts: list[str] = []
        self._builds, self._names = set[str](), set[str]()
        self.marked = 0

    def add(self, build: str, program: Program, report: PortingReport) -> None:
        """`program` is the last that was added to `report`."""
        self._builds.add(build)
        if len(self._builds) > 1:
            builds = " and ".join(sorted(self._builds))
            raise RequestError("bad-parameter", f"-o writes one build, and there are {builds}")
        number, heading = len(self._texts), ""
        if name := program.functions[0].name if program.reading and program.functions else "":
            name = name if name not in self._names else f"{name}.{number}"  # static functions may share one
            self._names.add(name)
            heading = f"{name}:\n" if re.fullmatch(r"[A-Za-z_][\w.$]*", name) else f"; {printable(name)}\n"
        ported = ported_source(program, report, label_prefix=f".Lport{number}", **self._options)
        self._texts.append(heading + ported.text)
        self.marked += ported.marked

    def write(self) -> None:
        if self._output == "-":
            sys.stdout.writelines(self._texts)
        else:
            Path(self._output).write_text("".join(self._texts), encoding="utf-8")
        left = f"{self.marked:,} lines are marked TODO(port)" if self.marked != 1 else "1 line is marked TODO(port)"
        write_lines([f"{self._output}: {left if self.marked else 'no line is left to change'}"], sys.stderr)
