"""Builds the SQLite file from the spec. `python -m isa_db.store.build` does it by hand."""

import importlib
import os
import pkgutil
from collections import defaultdict
from pathlib import Path

from sqlalchemy import URL, create_engine, insert

from isa_db.store import tables
from isa_db.store.database import DATABASE
from isa_db.store.lines import SPEC
from isa_db.store.opcodes import read_forms
from isa_db.store.schema import Table


def build(spec: Path = SPEC, destination: Path = Path(DATABASE)) -> None:
    """Checks the spec and replaces `destination` in one step, so that no reader sees half a file."""
    topics = [importlib.import_module(f"{tables.__name__}.{m.name}") for m in pkgutil.iter_modules(tables.__path__)]
    by_table: dict[type[Table], list[Table]] = defaultdict(list)
    for topic in topics:
        for row in topic.rows(spec):
            by_table[type(row)].append(row)
    read_forms.cache_clear()
    draft = destination.with_name(f"{destination.name}.{os.getpid()}")
    engine = create_engine(URL.create("sqlite", database=str(draft)))
    try:
        with engine.begin() as connection:
            connection.exec_driver_sql("BEGIN")  # sqlite3 would otherwise commit each CREATE to disk by itself
            Table.metadata.create_all(connection)
            for table, rows in by_table.items():
                columns = table.__table__.columns.keys()
                if unknown := {name for row in rows for name in vars(row) if name[0] != "_"}.difference(columns):
                    raise TypeError(f"{table.__name__} has no column {min(unknown)}")
                connection.execute(insert(table), [{name: vars(row).get(name) for name in columns} for row in rows])
        engine.dispose()
        draft.replace(destination)
    finally:
        draft.unlink(missing_ok=True)


if __name__ == "__main__":
    build()
