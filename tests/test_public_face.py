"""The names that `isa_db` exports on first use."""

import ast
import subprocess
import sys
from pathlib import Path

import isa_db


def test_type_checkers_see_the_names_that_run():
    imports = [node for node in ast.walk(ast.parse(Path(isa_db.__file__).read_text())) if type(node) is ast.ImportFrom]
    declared = {name.name: node.module for node in imports if node.module != "typing" for name in node.names}
    assert sorted(declared) == isa_db.__all__
    for name, module in declared.items():
        assert getattr(isa_db, name) is getattr(sys.modules[module], name)


def test_a_name_loads_only_what_it_needs():
    script = "import sys; from isa_db import RequestError; print(*sorted(m for m in sys.modules if 'isa_db.' in m))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["isa_db.results"]
