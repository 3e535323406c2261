"""Write transactions: SQL that is run under the one write lock.

`schema.py` says what the tables are. It is not imported here, since a question cannot wait for SQLModel.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from operator import itemgetter
from types import NoneType
from typing import Any, Literal, TypeAlias

from cursor_chat_history.store.errors import StoreError
from cursor_chat_history.store.sqlite import Database, ReadTransaction, as_json, connect, translating_errors
from cursor_chat_history.store.words import storable

Values: TypeAlias = Mapping[str, object]
"""A row's values, by column. A list, a tuple or a dict is stored as JSON."""
_OnConflict: TypeAlias = Literal["ABORT", "IGNORE", "REPLACE"]

_NULL = float("nan")
"""What is bound instead of None. SQLite takes it for NULL."""

SEARCH_INDEXES = ("message_search", "conversation_search", "shared_search")


class WriteTransaction(ReadTransaction):
    """A transaction that changes the store. It can read too, and sees what it has written."""

    def run(self, statement: str, /, **values: object) -> int:
        """Run a statement, whose values are given as to `Sql`. Returns how many rows it changed."""
        return self._run(statement, values).rowcount

    def add(self, table: str, /, **values: object) -> int:
        """Insert one row, and return its key."""
        statement = f"INSERT INTO {_into(table, values)}"
        return self._connection.execute(statement, list(map(_stored, values.values()))).lastrowid or 0

    def add_all(self, table: str, rows: Sequence[Values], on_conflict: _OnConflict = "ABORT") -> int:
        """Insert rows that all give the same columns. Returns how many were inserted."""
        if not rows:
            return 0
        return self._run_for_each(f"INSERT OR {on_conflict} INTO {_into(table, rows[0])}", rows)

    def add_or_update(self, table: str, rows: Sequence[Values], assignments: str) -> None:
        """Insert rows. One that is there already gets the assignments, in which `excluded` is the new row."""
        if rows:
            self._run_for_each(
                f"INSERT INTO {_into(table, rows[0])} ON CONFLICT DO UPDATE SET {assignments}", rows
            )

    def change(self, table: str, key: int, /, **values: object) -> None:
        """Set some columns of the row that has this primary key."""
        self.change_all(table, {key: values})

    def change_all(self, table: str, rows: Mapping[int, Values]) -> None:
        """Set the same columns of many rows, each given by its primary key."""
        if rows:
            assignments = ", ".join(f'"{column}" = ?' for column in next(iter(rows.values())))
            keyed = [{**values, "rowid": key} for key, values in rows.items()]
            self._run_for_each(f"UPDATE {table} SET {assignments} WHERE rowid = ?", keyed)

    def delete(self, table: str, /, **values: object) -> None:
        """Delete the rows that have all of these values."""
        matches = " AND ".join(["1", *(f'"{column}" IS ?' for column in values)])
        self._connection.execute(f"DELETE FROM {table} WHERE {matches}", list(map(_stored, values.values())))

    def delete_among(self, table: str, column: str, values: Iterable[object]) -> None:
        """Delete the rows that have one of these values in a column."""
        self.run(f"DELETE FROM {table} WHERE {column} IN :values", values=list(values))

    def _run_for_each(self, statement: str, rows: Sequence[Values]) -> int:
        columns = (_stored_column(list(map(itemgetter(name), rows))) for name in rows[0])
        return self._connection.executemany(statement, zip(*columns, strict=True)).rowcount


@contextmanager
def write(store: Database) -> Iterator[WriteTransaction]:
    """Take the write lock and begin a transaction, which is committed unless something is raised."""
    with store._connection(writes=True) as connection:
        yield WriteTransaction(connection)


def compact(store: Database) -> None:
    """Rewrite the file so that nothing deleted is left in a free page, an index or the log."""
    with translating_errors(store.path), closing(connect(store.path)) as connection:
        for index in SEARCH_INDEXES:
            connection.execute(f"INSERT INTO {index} ({index}) VALUES ('optimize')")
        connection.execute("VACUUM")
        is_blocked, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if is_blocked:
        raise StoreError(f"Another program is reading {store.path}. Close it and try again.")


def _into(table: str, row: Values) -> str:
    columns = ", ".join(f'"{column}"' for column in row)
    return f"{table} ({columns}) VALUES ({', '.join('?' * len(row))})"


def _stored_column(values: list[Any]) -> Iterable[object]:
    """Do as `_stored` does for each value, but sooner where they are of one kind."""
    kinds = set(map(type, values))
    if kinds == {int}:
        return values
    if kinds == {bool}:
        return map(int, values)
    if kinds <= {str, NoneType}:
        return [_NULL if value is None else storable(value) for value in values]
    return map(_stored, values)


def _stored(value: object) -> object:
    """Give a value as it is bound. `sqlite3` takes longer over a None or a bool than over a whole row."""
    if value is None:
        return _NULL
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, bool):
        return int(value)
    if isinstance(value, (list, tuple, dict)):
        return "[]" if value in ([], ()) else as_json(value)
    return value
