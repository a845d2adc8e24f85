"""The base of every table. The tables themselves are in `tables/`, one module a topic."""

from typing import Any, get_origin

from sqlalchemy.orm import DeclarativeBase, Mapped

_AS_WORDS: dict[object, Any] = {tuple: " ".join, frozenset: lambda words: " ".join(sorted(words))}


class Table(DeclarativeBase):
    """A table that stores a `record` has a column for each of its fields, and declares only its keys and what differs.

    A tuple or a set in a record is stored as words, with spaces between them. SQLite numbers the rows whose integer
    key is left out.
    """

    def __init_subclass__(cls, name: str = "", record: type | None = None) -> None:
        cls.__tablename__ = name
        for field, kind in record.__annotations__.items() if record else ():
            stored = str if get_origin(kind) in _AS_WORDS else kind
            cls.__annotations__.setdefault(field, Mapped[stored])  # type: ignore[valid-type]
        super().__init_subclass__()

    def __init__(self, record: Any = None, **columns: object) -> None:
        # The build only inserts these, so it skips the ORM's tracking of changes, which would take a third of its time.
        vars(self).update(columns)
        for field, value in record._asdict().items() if record else ():
            if field not in columns:
                vars(self)[field] = _AS_WORDS[type(value)](value) if type(value) in _AS_WORDS else value
