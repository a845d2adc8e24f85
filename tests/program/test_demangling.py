"""The names are llvm-cxxfilt-22's."""

import pytest

from isa_db import demangled
from isa_db.inputs.objects import choose_functions, read_code_objects
from tests.compiled import run

SAXPY = "_Z5saxpyIfEvPT_"


@pytest.mark.parametrize(
    ("name", "readable"), [(SAXPY, "void saxpy<float>(float*)"), ("f", "f"), ("_Z9", "_Z9"), ("_Z1f\0", "_Z1f\0")]
)
def test_only_mangled_names_change(name, readable):
    assert demangled(name) == readable


def test_a_name_that_doubles_thirty_times_is_left_alone():
    name = "_Z1f1a1bIS_S_E" + "".join(f"S0_IS{digit}_S{digit}_E" for digit in "123456789ABCDEFGHIJKLMNOPQRSTU")
    assert demangled(name[:25]) == "f(a, b<a, a>, b<b<a, a>, b<a, a>>)"
    assert demangled(name) == name


@pytest.mark.parametrize("part", ["saxpy<float>", "5saxpyIf"])
def test_either_form_finds_a_function(tmp_path, part):
    text = f".globl {SAXPY}, other\n{SAXPY}: s_endpgm\nother: s_endpgm\n"
    run("llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj -o", tmp_path / "a.o", input=text, check=True)
    [found] = choose_functions(lambda: read_code_objects((tmp_path / "a.o").read_bytes()), [], [part])
    assert [it.name for it in found.functions] == [SAXPY]
