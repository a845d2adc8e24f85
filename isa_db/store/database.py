"""Opens the SQLite file, read-only. Uses `sqlite3`, since importing SQLAlchemy would triple a cold start."""

import functools
import os
import sqlite3
import threading
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parent.parent
SPEC = _PACKAGE / "spec"
DATABASE = _PACKAGE / "isa.sqlite"

_lock = threading.RLock()


def _is_stale() -> bool:
    if not DATABASE.exists():
        return True
    # An installed copy is never rebuilt: installers do not keep file times, and its folder may be read-only.
    if not (_PACKAGE.parent / "pyproject.toml").exists():
        return False
    return max(_last_change(str(SPEC)), _last_change(str(_PACKAGE / "store"))) > DATABASE.stat().st_mtime


def _last_change(folder: str) -> float:
    """With os.scandir, as Path.rglob would add a tenth to a cold start."""
    with os.scandir(folder) as entries:
        sources = [entry for entry in entries if entry.name != "__pycache__"]
    return max((_last_change(it.path) if it.is_dir() else it.stat().st_mtime for it in sources), default=0)


@functools.cache
def _connection() -> sqlite3.Connection:
    if _is_stale():
        from isa_db.store.build import build

        build()
    return sqlite3.connect(f"{DATABASE.as_uri()}?mode=ro&immutable=1", uri=True, check_same_thread=False)


if hasattr(os, "register_at_fork"):  # SQLite forbids carrying a connection across a fork
    os.register_at_fork(after_in_child=_connection.cache_clear)


def query(sql: str, *parameters: object) -> list[Any]:
    """The rows of a SELECT, as tuples. Safe to call from any thread."""
    with _lock:
        return _connection().execute(sql, parameters).fetchall()
