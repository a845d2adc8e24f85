"""The names are llvm-cxxfilt-22's."""

from concurrent.futures import ThreadPoolExecutor

import numpy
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


def substitution(index):
    return f"S{numpy.base_repr(index - 1, 36)}_" if index else "S_"


def through_parameters(levels):
    """Each template argument names the last one twice."""
    return "_Z1fIi" + "".join(f"1bIT{n}_T{n}_E" for n in ("", *range(levels))) + "Evv"


def through_packs(levels):
    return "_Z1fIJ" + "i" * 40 + "EEv" + "DpFvT_" * levels + "E" * levels


def through_a_hidden_base(levels):
    """An inherited constructor's base is not printed, so only the last reference shows how much has been built."""
    doubled = "".join(f"1bI{substitution(2 * n + 2) * 2}E" for n in range(levels))
    return f"_ZN1aCI11cI1d{doubled}EE{substitution(2 * levels + 2)}"


@pytest.mark.parametrize("make", [through_parameters, through_packs, through_a_hidden_base])
def test_a_name_that_would_be_endless_is_left_alone_and_the_next_is_not(make):
    short, endless = make(5 if make is not through_packs else 1), make(45)
    assert demangled(endless) == endless
    assert short != demangled(short) == run("llvm-cxxfilt-22", short, check=True).stdout.strip()


def test_threads_get_their_own_answers():
    names = [f"_Z4f{n:03}1aS_S_S_S_S_" for n in range(300)]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(demangled, names)) == [f"f{n:03}(a, a, a, a, a, a)" for n in range(300)]


@pytest.mark.parametrize("part", ["saxpy<float>", "5saxpyIf"])
def test_either_form_finds_a_function(tmp_path, part):
    text = f".globl {SAXPY}, other\n{SAXPY}: s_endpgm\nother: s_endpgm\n"
    run("llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj -o", tmp_path / "a.o", input=text, check=True)
    [found] = choose_functions(lambda: read_code_objects((tmp_path / "a.o").read_bytes()), [], [part])
    assert [it.name for it in found.functions] == [SAXPY]
