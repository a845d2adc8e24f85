"""Live comparisons with LLVM 22: generated instructions, a real library, and freshly compiled kernels."""

import subprocess
from pathlib import Path

import pytest

from tests.programs import missing, require_program
from tools import check_real_code
from tools.conformance.judge import compare
from tools.llvm import Mode

KERNELS = Path(__file__).with_name("kernels.cl")


@pytest.mark.parametrize(
    "mode",
    [
        Mode("gfx700"),
        Mode("gfx803"),
        Mode("gfx900"),
        Mode("gfx950"),
        Mode("gfx1010", 64),
        Mode("gfx1030", 32),
        Mode("gfx1100", 32),
        Mode("gfx1200", 32, True),
        Mode("gfx1250", 32),
    ],
    ids=str,
)
def test_generated_instructions(mode):
    require_program("llvm-mc-22")
    score = compare(mode, count=2500, seed=1)
    assert score.cases["encode"] > 1000
    assert score.passed, str(score)


def test_a_real_library():
    require_program("llvm-objdump-22")
    library = next(Path("/usr/lib").glob("*/librocrand.so.1"), None) or missing("librocrand1")
    count, differences = check_real_code.check(library)
    assert count > 100_000
    assert differences == []


@pytest.mark.parametrize("target", ["gfx942", "gfx950", "gfx1100", "gfx1200", "gfx1250"])
def test_compiled_kernels(target, tmp_path):
    require_program("llvm-objdump-22")
    compiled = tmp_path / "kernels.o"
    flags = ["-target", "amdgcn-amd-amdhsa", f"-mcpu={target}", "-nogpulib", "-cl-std=CL2.0", "-O2", "-c"]
    subprocess.run([require_program("clang-22"), *flags, KERNELS, "-o", compiled], check=True)
    count, differences = check_real_code.check(compiled)
    assert count > 500
    assert differences == []
