"""A Record must behave as the dataclass with the same declaration does."""

import dataclasses
import pickle
import subprocess
import sys

import orjson
import pytest

from isa_db import records


class Sample(records.Record):
    name: str
    size: int = 4
    parts: list[int] = records.field(default_factory=list)
    note: str = records.field(default="", repr=False, compare=False)


class Frozen(records.Record, frozen=True):
    name: str
    size: int = 4


@dataclasses.dataclass
class Real:
    name: str
    size: int = 4
    parts: list[int] = dataclasses.field(default_factory=list)
    note: str = dataclasses.field(default="", repr=False, compare=False)


@pytest.mark.parametrize("values", [("a",), ("a", 8), ("a", 8, [1], "n")])
def test_it_looks_like_a_dataclass(values):
    ours, real = Sample(*values), Real(*values)
    assert repr(ours) == repr(real).replace("Real", "Sample")
    assert dataclasses.asdict(ours) == dataclasses.asdict(real)
    assert orjson.dumps(ours) == orjson.dumps(real)
    assert records.replace(ours, size=1) == dataclasses.replace(ours, size=1) == Sample("a", 1, real.parts)
    assert pickle.loads(pickle.dumps(ours)) == ours != real


def test_instances_share_no_default_and_refuse_bad_arguments():
    assert Sample("a").parts is not Sample("a").parts
    for call in (Sample, lambda: Sample("a", colour=1), lambda: hash(Sample("a"))):
        with pytest.raises(TypeError):
            call()


def test_a_frozen_one_is_hashed_and_cannot_change():
    assert len({Frozen("a"), Frozen("a", 4), pickle.loads(pickle.dumps(Frozen("a"))), Frozen("b")}) == 2
    with pytest.raises(dataclasses.FrozenInstanceError):
        Frozen("a").size = 1


@pytest.mark.parametrize("words", [["encode", "v_add_f32 v0, v1, v2"], ["lookup", "v_add_f32"]])
def test_short_commands_leave_slow_modules_alone(words):
    script = f"import sys; before = set(sys.modules); from app.cli import main; main({words})\n"
    script += "print(*sys.modules.keys() - before, file=sys.stderr)"
    imported = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr.split()
    assert "sqlite3" in imported
    assert not {"dataclasses", "numpy", "pathlib", "shutil", "sqlalchemy", "yaml"}.intersection(imported)
