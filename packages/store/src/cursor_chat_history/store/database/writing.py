"""Writing: statements built from the SQLModel tables, in a transaction that holds the one write lock."""

import sqlite3
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, Literal, TypeAlias

from sqlalchemy import Connection, CursorResult, Engine, Executable, NullPool, Select, event
from sqlalchemy.exc import DBAPIError
from sqlmodel import bindparam, column, create_engine, func, insert, select, update

from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.reading import Reading
from cursor_chat_history.store.database.sql import as_json
from cursor_chat_history.store.database.tables.base import Table
from cursor_chat_history.store.text.words import storable

Values: TypeAlias = Mapping[str, object]
OnConflict: TypeAlias = Literal["ABORT", "IGNORE", "REPLACE"]

_lent: ContextVar[sqlite3.Connection] = ContextVar("lent")


class Writing(Reading):
    """It can read too, and sees what it has written."""

    def __init__(self, connection: sqlite3.Connection, statements: Connection) -> None:
        super().__init__(connection)
        self._statements = statements

    def run(
        self, statement: Executable, values: Values | Sequence[Values] | None = None
    ) -> CursorResult[Any]:
        return self._statements.execute(statement, values)

    def add(self, table: type[Table], /, **values: object) -> int:
        """Insert one row, and return its key."""
        return self.run(_insert(table, "ABORT"), values).lastrowid

    def add_all(self, table: type[Table], rows: Sequence[Values], on_conflict: OnConflict = "ABORT") -> None:
        if rows:
            self.run(_insert(table, on_conflict), rows)

    def change(self, table: type[Table], key: int, /, **values: object) -> None:
        """Set some columns of the row that has this primary key."""
        self.change_all(table, {key: values})

    def change_all(self, table: type[Table], rows: Mapping[int, Values]) -> None:
        """Set the same columns of many rows, each given by its primary key."""
        if rows:
            self.run(_update(table), [{"row": key, **values} for key, values in rows.items()])


@contextmanager
def write(store: Database) -> Iterator[Writing]:
    with store._connection(writes=True) as connection:
        _lent.set(connection)
        try:
            with _engine().connect() as statements:
                yield Writing(connection, statements)
        except DBAPIError as error:
            raise error.orig or error from None


def among(values: Collection[object]) -> Select[Any]:
    """Make a list for `in_`. It is one parameter, however many values there are."""
    return select(column("value")).select_from(func.json_each(as_json(list(values))))


class _Borrowed:
    """A connection as SQLAlchemy sees it. The store begins and ends its transaction, and closes it."""

    def __init__(self) -> None:
        self.cursor = _lent.get().cursor

    def _leave_to_the_store(self, *_: object, **__: object) -> None:
        return

    commit = rollback = close = create_function = _leave_to_the_store


@cache
def _engine() -> Engine:
    engine = create_engine("sqlite://", creator=_Borrowed, poolclass=NullPool, json_serializer=as_json)
    event.listen(engine, "before_cursor_execute", _with_storable_text, retval=True)
    return engine


def _with_storable_text(
    _connection: object, _cursor: object, sql: str, parameters: Any, _context: object, is_many: bool
) -> tuple[str, object]:
    def cleaned(row: Sequence[object]) -> tuple[object, ...]:
        return tuple([storable(value) if isinstance(value, str) else value for value in row])

    return sql, list(map(cleaned, parameters)) if is_many else cleaned(parameters)


# Building a statement costs more than running it, so the commonest are built once.
@cache
def _insert(table: type[Table], on_conflict: OnConflict) -> Executable:
    return insert(table).prefix_with(f"OR {on_conflict}")


@cache
def _update(table: type[Table]) -> Executable:
    described = Table.metadata.tables[str(table.__tablename__)]
    (key,) = described.primary_key
    return update(described).where(key == bindparam("row"))
