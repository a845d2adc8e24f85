import io
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from app.cli import main
from tests.programs import require_program


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def tool(name, *arguments, stdin=None):
    command = [require_program(name), *map(str, arguments)]
    return subprocess.run(command, input=stdin or "", capture_output=True, text=True, check=True, timeout=20).stdout


def compiled(target, output, *flags):
    source = Path(__file__).with_name("kernels.cl")
    tool(
        "clang-22", "-target", "amdgcn-amd-amdhsa", f"-mcpu={target}", "-nogpulib", "-O2", *flags, source, "-o", output
    )
    return output


@pytest.fixture
def gfxlens(capsys, monkeypatch):
    def run(*arguments, stdin=b""):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        return Outcome(main(list(map(str, arguments))), *capsys.readouterr())

    return run
