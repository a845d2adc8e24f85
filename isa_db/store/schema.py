"""The base of every table. The tables themselves are in `tables/`, one module a topic."""

from sqlalchemy.orm import DeclarativeBase


class Table(DeclarativeBase):
    def __init__(self, **columns: object) -> None:
        # The build only inserts these, so it skips the ORM's tracking of changes, which would take a third of its time.
        vars(self).update(columns)
