"""Remembers LLVM's answers between runs, so that a changed probe costs only its own time."""

import functools
import hashlib
import json
import sqlite3
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

LOCATION = Path(tempfile.gettempdir()) / "gfxlens-intrinsics.sqlite"


@functools.cache
def _connection() -> sqlite3.Connection:
    connection = sqlite3.connect(LOCATION)
    connection.execute("CREATE TABLE IF NOT EXISTS answer (key BLOB PRIMARY KEY, value TEXT)")
    return connection


@functools.cache
def _release(program: str) -> str:
    banner = subprocess.run([program, "--version"], capture_output=True, text=True, check=True).stdout
    return next(line for line in banner.splitlines() if " version " in line)


def remembered(
    program: str, setting: str, questions: Sequence[str], ask: Callable[[list[str]], Sequence[Any]]
) -> dict[str, Any]:
    """The answer to each question. `ask` gets only those that this release of `program` has not yet answered."""
    scope = f"{program} {_release(program)} {setting} "
    keys = {question: hashlib.sha256((scope + question).encode()).digest()[:16] for question in questions}
    answers = {}
    with _connection() as connection:
        for question, key in keys.items():
            if row := connection.execute("SELECT value FROM answer WHERE key = ?", (key,)).fetchone():
                answers[question] = json.loads(row[0])
        if new := [question for question in keys if question not in answers]:
            for question, answer in zip(new, ask(new), strict=True):
                answers[question] = answer
                connection.execute("INSERT OR REPLACE INTO answer VALUES (?, ?)", (keys[question], json.dumps(answer)))
    return answers
