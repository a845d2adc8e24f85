"""Builds the SQLite file from the spec. `python -m isa_db.store.build` does it by hand."""

import importlib
import os
import pkgutil
from collections import defaultdict
from pathlib import Path

from sqlalchemy import URL, create_engine, insert

from isa_db.store import tables
from isa_db.store.database import DATABASE, SPEC
from isa_db.store.schema import Table


def build(spec: Path = SPEC, destination: Path = DATABASE) -> None:
    """Checks the spec and replaces `destination` in one step, so that no reader sees half a file."""
    topics = [importlib.import_module(f"{tables.__name__}.{m.name}") for m in pkgutil.iter_modules(tables.__path__)]
    by_table: dict[type[Table], list[dict[str, object]]] = defaultdict(list)
    for topic in topics:
        for row in topic.rows(spec):
            by_table[type(row)].append({column: vars(row).get(column) for column in row.__table__.columns.keys()})  # noqa: SIM118
    draft = destination.with_name(f"{destination.name}.{os.getpid()}")
    engine = create_engine(URL.create("sqlite", database=str(draft)))
    try:
        with engine.begin() as connection:
            Table.metadata.create_all(connection)
            for table, values in by_table.items():
                connection.execute(insert(table), values)
        engine.dispose()
        draft.replace(destination)
    finally:
        draft.unlink(missing_ok=True)


if __name__ == "__main__":
    build()
