"""The base of every table. The tables themselves are in `tables/`, one module a topic."""

from sqlalchemy.orm import DeclarativeBase


class Table(DeclarativeBase):
    pass
