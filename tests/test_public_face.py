"""The names that `isa_db` exports on first use."""

import subprocess
import sys

import pytest

import isa_db
from isa_db.explain import catalogue


@pytest.mark.parametrize("package", [isa_db, catalogue])
def test_every_public_name_loads(package):
    assert package.__all__
    assert [name for name in package.__all__ if not hasattr(package, name)] == []


def test_a_name_loads_only_what_it_needs():
    script = "import sys; from isa_db import RequestError; print(*sorted(m for m in sys.modules if 'isa_db.' in m))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["isa_db.results"]
