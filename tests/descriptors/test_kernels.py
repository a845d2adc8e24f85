"""Kernel descriptors, against llvm-objdump's reading of them."""

import re
from pathlib import Path

import pytest

from isa_db import descriptor, likely_descriptor, words_text
from isa_db.inputs.objects import open_code_objects
from tests.compiled import build, run
from tests.programs import missing


def llvm_reading(data, kernels, folder):
    """For each kernel, its directives, and the fields that LLVM gives in comments for want of a directive."""
    (path := folder / "object.o").write_bytes(data)
    symbols = ",".join(f"{it.name}.kd" for it in kernels)
    dump = run("llvm-objdump-22 -D -j .rodata", f"--disassemble-symbols={symbols}", path).stdout
    blocks = re.findall(r"^\.amdhsa_kernel (\S+)\n(.*?)^\.end_amdhsa_kernel", dump, re.MULTILINE | re.DOTALL)
    return {name: dict(re.findall(r"^\s*;? ?(\S+) (\d+)$", block, re.MULTILINE)) for name, block in blocks}


def our_reading(result):
    found = {}
    for field in (it for it in result.fields if it.role != "reserved"):
        definition = result.definitions[field.name]
        value = field.meaning.removesuffix(" registers") if definition.block else str(field.value)
        found[field.name] = found[definition.directive] = value
        if field.name == "GRANULATED_WAVEFRONT_SGPR_COUNT" and not definition.block:
            found[definition.directive] = str(8 * (field.value + 1))  # LLVM goes on counting where the field is unused
    return found


def compare(code_object, folder):
    """The number of values compared."""
    data, kernels, results, count = bytes(code_object.data), code_object.kernels, [], 0
    accepted = llvm_reading(data, kernels, folder)
    for kernel in kernels:
        [result] = descriptor("kernel", kernel.descriptor, [code_object.processor])
        # LLVM 22 refuses the SGPR count that older compilers wrote on gfx10. It reads the descriptor after our fix.
        assert [it.code for it in result.diagnostics] == ["must-be-zero"] * (kernel.name not in accepted)
        if result.diagnostics:
            [result] = descriptor("kernel", result.diagnostics[0].fixes[0].text, [code_object.processor])
            data = data.replace(kernel.descriptor, result.code)
        results.append(result)
    expected = llvm_reading(data, kernels, folder)
    for kernel, result in zip(kernels, results, strict=True):
        ours = our_reading(result)
        # These three are not stored: LLVM prints 0, and counts their SGPRs with the rest.
        theirs = {name: value for name, value in expected[kernel.name].items() if "_reserve_" not in name}
        assert {name: ours.get(name) for name in theirs} == theirs
        count += len(theirs)
    return count


@pytest.fixture(scope="module")
def rocrand():
    return list(open_code_objects(next(Path("/usr/lib").glob("*/librocrand.so.1"), None) or missing("librocrand1")))


def test_a_real_library(rocrand, tmp_path):
    assert sum(compare(it, tmp_path) for it in rocrand if it.kernels) > 10_000


@pytest.mark.parametrize("flags", ["gfx942", "gfx1100", "gfx1150 -mwavefrontsize64", "gfx1200 -mcumode", "gfx1250"])
def test_compiled_kernels(flags, tmp_path):
    [code_object] = open_code_objects(build(tmp_path, "kernels.o", "-c", *f"-mcpu={flags}".split()))
    assert compare(code_object, tmp_path) > 50


def test_real_code_is_seldom_offered_as_a_descriptor(rocrand):
    code = b"".join(bytes(it.kernels[0].code[:600]) for it in rocrand if it.kernels)
    pastes = [words_text(code[at : at + 16]) for at in range(0, len(code) - 16, 4)]
    assert len(pastes) > 500
    assert sum(map(bool, map(likely_descriptor, pastes))) < len(pastes) / 500
