"""The command fails in a line, with no traceback."""

import subprocess
import sys

import pytest

from tools.servers import CHECKOUT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs a shell and /dev/full")


def shell(command):
    command = command.replace("gfxlens", f"{sys.executable} -m app")
    done = subprocess.run(command, shell=True, cwd=CHECKOUT, capture_output=True, text=True)
    return done.returncode, done.stderr


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("gfxlens encode s_nop 0 >&-", "standard output is closed"),
        ("gfxlens encode <&-", "standard input is closed; name a file"),
        ("gfxlens encode s_nop 0 >/dev/full", "No space left on device"),
        ("ulimit -d 200000; gfxlens encode </dev/zero", "out of memory"),
    ],
)
def test_the_cause_is_named(command, cause):
    assert shell(command) == (2, f"gfxlens encode: {cause}\n")


def test_without_standard_error_the_status_still_tells():
    assert [shell(f"gfxlens encode {line} 2>&-")[0] for line in ("s_nop 0", "s_nip 0")] == [0, 1]


def test_ctrl_c_during_the_imports_is_quiet():
    script = """
import sys
def interrupt(event, arguments):
    if event == "import" and arguments[0] == "isa_db":
        raise KeyboardInterrupt
sys.addaudithook(interrupt)
from app.cli import main
sys.exit(main(["encode", "s_nop 0"]))
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=CHECKOUT, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "")
