"""Reading: plain SQL on a connection that cannot write, into typed values. It waits for no writer."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple, TypeVar, get_origin

from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.sql import Sql
from cursor_chat_history.store.times.instants import from_ms

Row = TypeVar("Row", bound=NamedTuple)
Value = TypeVar("Value")
Key = TypeVar("Key")

_DECODERS: dict[object, Callable[[Any], object]] = {
    bool: bool,
    bool | None: lambda flag: None if flag is None else bool(flag),
    datetime: from_ms,
    list: json.loads,
    dict: json.loads,
    tuple: lambda text: () if text == "[]" else tuple(json.loads(text)),
}


class Reading:
    """One unchanging view of the store. Each method takes a query and its values, as `Sql` does."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def rows(self, shape: type[Row], query: str, /, **values: object) -> list[Row]:
        return list(self.each(shape, query, **values))

    def row(self, shape: type[Row], query: str, /, **values: object) -> Row | None:
        return next(self.each(shape, query, **values), None)

    def only(self, shape: type[Row], query: str, /, **values: object) -> Row:
        """Read the one row that there must be."""
        (row,) = self.each(shape, query, **values)
        return row

    def each(self, shape: type[Row], query: str, /, **values: object) -> Iterator[Row]:
        """Read rows as they are needed. The query's columns must be named as the shape's fields are."""
        cursor = self._run(query, values)
        names = tuple(column[0] for column in cursor.description)
        if names != shape._fields:
            raise TypeError(f"{shape.__name__} does not have the fields {names}")
        decoders = _decoders(shape)
        if not decoders:
            return map(shape._make, cursor)
        return (shape._make(_decoded(list(row), decoders)) for row in cursor)

    def column(self, kind: type[Value], query: str, /, **values: object) -> list[Value]:
        return [value for (value,) in self._run(query, values)]

    def value(self, kind: type[Value], query: str, /, **values: object) -> Value | None:
        row = self._run(query, values).fetchone()
        return None if row is None else row[0]

    def mapping(
        self, keys: type[Key], kind: type[Value], query: str, /, **values: object
    ) -> dict[Key, Value]:
        """Read two columns: keys, and their values."""
        return dict(self._run(query, values))

    def count(self, query: str, /, **values: object) -> int:
        return self.value(int, query, **values) or 0

    def exists(self, query: str, /, **values: object) -> bool:
        return self._run(query, values).fetchone() is not None

    def _run(self, query: str, values: dict[str, object]) -> sqlite3.Cursor:
        sql = Sql(query, **values)
        return self._connection.execute(sql.text, sql.parameters)


@contextmanager
def read(store: Database) -> Iterator[Reading]:
    with store._connection(writes=False) as connection:
        yield Reading(connection)


def columns_of(shape: type[NamedTuple], table: str) -> str:
    """List a shape's fields for a SELECT, when all are columns of one table."""
    return ", ".join(f"{table}.{field}" for field in shape._fields)


@cache
def _decoders(shape: type[NamedTuple]) -> list[tuple[int, Callable[[Any], object]]]:
    """Flags and times are integers in the file, and lists are JSON."""
    found = []
    for index, kind in enumerate(shape.__annotations__.values()):
        decoder = _DECODERS.get(kind) or _DECODERS.get(get_origin(kind))
        if decoder:
            found.append((index, decoder))
    return found


def _decoded(values: list[object], decoders: list[tuple[int, Callable[[Any], object]]]) -> list[object]:
    for index, decode in decoders:
        values[index] = decode(values[index])
    return values
