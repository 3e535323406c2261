"""Write transactions: statements built from the SQLModel tables, run under the one write lock."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from contextvars import ContextVar
from functools import cache
from operator import itemgetter
from typing import Any, Literal, TypeAlias

from sqlalchemy import (
    Boolean,
    ColumnElement,
    Connection,
    CursorResult,
    Engine,
    Executable,
    Insert,
    Integer,
    NullPool,
    Select,
    Update,
    event,
)
from sqlalchemy.exc import DBAPIError
from sqlmodel import bindparam, column, create_engine, func, insert, select, update

from cursor_chat_history.store import schema
from cursor_chat_history.store.errors import StoreError
from cursor_chat_history.store.sqlite import Database, ReadTransaction, as_json, connect, translating_errors
from cursor_chat_history.store.words import storable

Values: TypeAlias = Mapping[str, object]
_OnConflict: TypeAlias = Literal["ABORT", "IGNORE", "REPLACE"]

_NULL = float("nan")
"""What is bound instead of None. SQLite takes it for NULL."""

_lent: ContextVar[sqlite3.Connection] = ContextVar("lent")
"""The connection that SQLAlchemy gets when it next asks for one."""

SEARCH_INDEXES = ("message_search", "conversation_search", "shared_search")


class WriteTransaction(ReadTransaction):
    """A transaction that changes the store. It can read too, and sees what it has written."""

    def __init__(self, connection: sqlite3.Connection, statements: Connection) -> None:
        super().__init__(connection)
        self._statements = statements

    def run(
        self, statement: Executable, values: Values | Sequence[Values] | None = None
    ) -> CursorResult[Any]:
        """Run a SQLAlchemy statement, once for each set of values."""
        return self._statements.execute(statement, values)

    def add(self, table: type[schema.Table], /, **values: object) -> int:
        """Insert one row, and return its key."""
        statement = _compiled_insert(table, "ABORT", tuple(values))
        return self._connection.execute(statement.text, statement.parameters(values)).lastrowid or 0

    def add_all(
        self, table: type[schema.Table], rows: Sequence[Values], on_conflict: _OnConflict = "ABORT"
    ) -> None:
        """Insert rows that all give the same columns."""
        if rows:
            self._run_for_each(_compiled_insert(table, on_conflict, tuple(rows[0])), rows)

    def change(self, table: type[schema.Table], key: int, /, **values: object) -> None:
        """Set some columns of the row that has this primary key."""
        self.change_all(table, {key: values})

    def change_all(self, table: type[schema.Table], rows: Mapping[int, Values]) -> None:
        """Set the same columns of many rows, each given by its primary key."""
        if rows:
            statement = _compiled_update(table, tuple(next(iter(rows.values()))))
            self._run_for_each(statement, [{"row": key, **values} for key, values in rows.items()])

    def _run_for_each(self, statement: "_CompiledStatement", rows: Sequence[Values]) -> None:
        self._connection.executemany(statement.text, map(statement.parameters, rows))


@contextmanager
def write(store: Database) -> Iterator[WriteTransaction]:
    """Take the write lock and begin a transaction, which is committed unless something is raised."""
    with store._connection(writes=True) as connection:
        _lent.set(connection)
        try:
            with _engine().connect() as statements:
                yield WriteTransaction(connection, statements)
        except DBAPIError as error:
            raise error.orig or error from None


def among(values: Collection[object]) -> Select[Any]:
    """Make a list for `in_`. It is one parameter, however many values there are."""
    return select(column("value")).select_from(func.json_each(as_json(list(values))))


def compact(store: Database) -> None:
    """Rewrite the file so that nothing deleted is left in a free page, an index or the log."""
    with translating_errors(store.path), closing(connect(store.path)) as connection:
        for index in SEARCH_INDEXES:
            connection.execute(f"INSERT INTO {index} ({index}) VALUES ('optimize')")
        connection.execute("VACUUM")
        is_blocked, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if is_blocked:
        raise StoreError(f"Another program is reading {store.path}. Close it and try again.")


class _BorrowedConnection:
    """A connection as SQLAlchemy sees it. The store begins and ends its transaction, and closes it."""

    def __init__(self) -> None:
        self.cursor = _lent.get().cursor

    def _leave_to_the_store(self, *_: object, **__: object) -> None:
        return

    commit = rollback = close = create_function = _leave_to_the_store


@cache
def _engine() -> Engine:
    engine = create_engine(
        "sqlite://", creator=_BorrowedConnection, poolclass=NullPool, json_serializer=as_json
    )
    event.listen(engine, "before_cursor_execute", _with_storable_text, retval=True)
    return engine


def _with_storable_text(
    _connection: object, _cursor: object, sql: str, parameters: Any, _context: object, is_many: bool
) -> tuple[str, object]:
    def cleaned(row: Sequence[object]) -> tuple[object, ...]:
        return tuple([storable(value) if isinstance(value, str) else value for value in row])

    return sql, list(map(cleaned, parameters)) if is_many else cleaned(parameters)


class _CompiledStatement:
    """A statement about single rows, as SQL. SQLAlchemy would take longer over each row than SQLite does."""

    def __init__(self, statement: Insert | Update, given: Sequence[str]) -> None:
        compiled = statement.compile(dialect=_engine().dialect, column_keys=list(given))
        names = compiled.positiontup or []
        columns = statement.table.columns
        self.text = str(compiled)
        self._values_of: Callable[[Values], Iterable[object]] = (
            itemgetter(*names) if len(names) > 1 else lambda row: [row[name] for name in names]
        )
        self._defaults = {name: _default_of(columns[name]) for name in names if name not in (*given, "row")}
        own = [(index, columns[name]) for index, name in enumerate(names) if name in columns]
        self._json_indexes = [index for index, column in own if schema.is_json(column)]
        self._text_indexes = [
            index for index, column in own if not isinstance(column.type, Integer | Boolean)
        ]
        self._flag_indexes = [
            index for index, column in own if isinstance(column.type, Boolean) and not column.nullable
        ]

    def parameters(self, row: Values) -> list[object]:
        """List a row's values for binding.

        There is no None and no bool among them: `sqlite3` takes longer to adapt those than to insert the row.
        """
        if self._defaults:
            row = {**self._defaults, **row}
        values = list(self._values_of(row))
        for index in self._json_indexes:
            values[index] = "[]" if values[index] == () else as_json(values[index])
        for index in self._text_indexes:
            value = values[index]
            if value is None:
                values[index] = _NULL
            elif isinstance(value, str) and ("\0" in value or not value.isascii()):
                values[index] = storable(value)
        for index in self._flag_indexes:
            values[index] = 1 if values[index] else 0
        return values


def _default_of(column: ColumnElement[object]) -> object:
    return getattr(column.default, "arg", None)


@cache
def _compiled_insert(
    table: type[schema.Table], on_conflict: _OnConflict, given: tuple[str, ...]
) -> _CompiledStatement:
    return _CompiledStatement(insert(table).prefix_with(f"OR {on_conflict}"), given)


@cache
def _compiled_update(table: type[schema.Table], given: tuple[str, ...]) -> _CompiledStatement:
    described = schema.Table.metadata.tables[str(table.__tablename__)]
    (key,) = described.primary_key
    return _CompiledStatement(update(described).where(key == bindparam("row")), given)
