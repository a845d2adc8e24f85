"""Opens the SQLite file, read-only. Uses `sqlite3`, since importing SQLAlchemy would triple a cold start."""

import functools
import os
import sqlite3
import threading
from typing import Any

# Paths are strings here, since importing pathlib would add a twentieth to a cold start.
_STORE = os.path.dirname(os.path.abspath(__file__))
_PACKAGE = os.path.dirname(_STORE)
DATABASE = os.path.join(_PACKAGE, "isa.sqlite")
_URI_ESCAPES = str.maketrans({"%": "%25", "?": "%3f", "#": "%23", os.sep: "/"})

_lock = threading.RLock()


def _is_stale() -> bool:
    if not os.path.exists(DATABASE):
        return True
    # An installed copy is never rebuilt: installers do not keep file times, and its folder may be read-only.
    if not os.path.exists(os.path.join(_PACKAGE, os.pardir, "pyproject.toml")):
        return False
    return max(_last_change(os.path.join(_PACKAGE, "spec")), _last_change(_STORE)) > os.path.getmtime(DATABASE)


def _last_change(folder: str) -> float:
    with os.scandir(folder) as entries:
        sources = [entry for entry in entries if entry.name != "__pycache__"]
    return max((_last_change(it.path) if it.is_dir() else it.stat().st_mtime for it in sources), default=0)


@functools.cache
def _connection() -> sqlite3.Connection:
    if _is_stale():
        from isa_db.store.build import build

        build()
    path = DATABASE.translate(_URI_ESCAPES).lstrip("/")
    return sqlite3.connect(f"file:///{path}?mode=ro&immutable=1", uri=True, check_same_thread=False)


if hasattr(os, "register_at_fork"):  # SQLite forbids carrying a connection across a fork
    os.register_at_fork(after_in_child=_connection.cache_clear)


def query(sql: str, *parameters: object) -> list[Any]:
    """The rows of a SELECT, as tuples. Safe to call from any thread."""
    with _lock:
        return _connection().execute(sql, parameters).fetchall()
