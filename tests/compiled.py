"""A code object that clang builds, and what LLVM makes of it."""

import re
import subprocess

import pytest

from tests.programs import require_program

SOURCE = """
kernel void scale(global float *data, float factor, int count) {
    for (int i = __builtin_amdgcn_workitem_id_x(); i < count; i += 64)
        if (data[i] > 0) data[i] = data[i] * factor + 3.5f;
}
kernel void clear(global int *data) { data[__builtin_amdgcn_workitem_id_x()] = 0; }
"""


def run(command, *arguments, **options):
    program, *flags = command.split()
    return subprocess.run([require_program(program), *flags, *arguments], capture_output=True, text=True, **options)


def build(folder, name, *flags):
    compiler = "clang-22 -x cl -target amdgcn-amd-amdhsa -nogpulib -O2"
    run(compiler, *flags, "-", "-o", folder / name, input=SOURCE, check=True)
    return folder / name


@pytest.fixture(scope="session")
def code_object(tmp_path_factory):
    return build(tmp_path_factory.mktemp("listing"), "kernels.o", "-c", "-mcpu=gfx1030", "-mwavefrontsize64")


@pytest.fixture(scope="session")
def scale(code_object):
    """The offset, text and branch destination of each instruction of that kernel, from llvm-objdump."""
    dump = run("llvm-objdump-22 -d --mattr=+wavefrontsize64 --disassemble-symbols=scale", code_object, check=True)
    rows = re.findall(r"^\t(.*?) *// ([0-9A-F]+):[^<\n]*(?:<scale\+0x(\w+)>)?$", dump.stdout, re.MULTILINE)
    return [(int(offset, 16), " ".join(text.split()), int(to, 16) if to else None) for text, offset, to in rows]


def llvm_bytes(lines, target, wave):
    """What llvm-mc makes of each line; None where it refuses."""
    flags = f"-triple=amdgcn -mcpu={target} -mattr=+wavefrontsize{wave} -show-encoding"
    answer = run(f"llvm-mc-22 {flags}", input="\n".join(lines) + "\n")
    refused = {int(line) for line in re.findall(r"<stdin>:(\d+):\d+: error", answer.stderr)}
    encodings = iter(re.findall(r"encoding: \[(.*)\]", answer.stdout))
    return [
        None if number in refused else bytes(int(byte, 16) for byte in next(encodings).split(","))
        for number in range(1, len(lines) + 1)
    ]
