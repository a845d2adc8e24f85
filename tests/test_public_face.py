"""The names that `isa_db` exports on first use."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import isa_db
from isa_db.explain import catalogue


@pytest.mark.parametrize("package", [isa_db, catalogue])
def test_type_checkers_see_the_names_that_run(package):
    [block] = [node for node in ast.parse(Path(package.__file__).read_text()).body if type(node) is ast.If]
    declared = {name.name: node.module for node in block.body for name in node.names}
    assert sorted(declared) == package.__all__
    for name, module in declared.items():
        assert getattr(package, name) is getattr(sys.modules[module], name)


def test_a_name_loads_only_what_it_needs():
    script = "import sys; from isa_db import RequestError; print(*sorted(m for m in sys.modules if 'isa_db.' in m))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == [
        "isa_db.lazy",
        "isa_db.records",
        "isa_db.results",
    ]
