"""The connections to a store's file, and reading through them: plain SQL into typed values.

A read cannot write, and waits for no writer. Every value in a query is a parameter, and none is ever syntax.

Two hints recur in our queries, because the store keeps no statistics for SQLite's planner. `CROSS JOIN`
fixes the order in which tables are visited, and `+column` keeps an index on that column from being chosen.
"""

import json
import os
import re
import sqlite3
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import datetime
from functools import cache, lru_cache
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias, TypeVar, get_args, get_origin
from urllib.parse import quote

from cursor_chat_history.store.dates import from_ms
from cursor_chat_history.store.errors import CorruptStoreError, ReplacedStoreError, StoreError
from cursor_chat_history.store.words import code_of, folded, prose_of, storable

if TYPE_CHECKING:
    from filelock import FileLock
    from pydantic import BaseModel

_WAIT_SECONDS = 30
_BRIEF_WAIT_SECONDS = 0.2

_FileId: TypeAlias = tuple[int, int] | None

_Row = TypeVar("_Row", bound="NamedTuple | BaseModel")
_Value = TypeVar("_Value")
_Key = TypeVar("_Key")

_Decoder: TypeAlias = Callable[[Any], Any]
_DECODERS: dict[object, _Decoder] = {
    bool: bool,
    bool | None: lambda flag: None if flag is None else bool(flag),
    datetime: from_ms,
    datetime | None: lambda time: None if time is None else from_ms(time),
    list: json.loads,
    dict: json.loads,
    tuple: lambda text: () if text == "[]" else tuple(json.loads(text)),
}

LAST_CHARACTER = "\U0010ffff"
_PLACEHOLDER = re.compile(r":([a-z_]+)")


class Database(ABC):
    """A pool of connections to one file. Threads may share it, and many processes may have the file open."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._idle: list[sqlite3.Connection] = []
        self._opened_file: _FileId = None
        self._opening = threading.RLock()
        self._this_thread = threading.local()

    @abstractmethod
    def _migrate(self) -> None:
        """Give the file today's tables."""

    @abstractmethod
    def _apply_new_rules(self) -> None:
        """Derive again what older rules derived."""

    def __reduce__(self) -> tuple[type[Self], tuple[Path]]:
        """Hand another process the path alone, so that it opens connections of its own."""
        return type(self), (self.path,)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the file. The next use opens whichever file is there by then."""
        with self._opening:
            while self._idle:
                self._idle.pop().close()
            self._opened_file = None

    def lock(self, purpose: str) -> "FileLock":
        """Make a lock between processes, for work that is longer than a transaction."""
        from filelock import FileLock

        return FileLock(f"{self.path}.{purpose}.lock", mode=0o600, thread_local=False)

    def is_being_written(self) -> bool:
        """Tell whether a write would have to wait for more than a moment."""
        with translating_errors(self.path), closing(connect(self.path, _BRIEF_WAIT_SECONDS)) as connection:
            try:
                connection.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                if _primary_code(error) == sqlite3.SQLITE_BUSY:
                    return True
                raise
        return False

    @contextmanager
    def pinned_to_file(self) -> Iterator[None]:
        """Raise if the file is replaced, and do not follow it. This is for work that keeps rows' keys."""
        with translating_errors(self.path):
            self._this_thread.file = self._follow_file()
        try:
            yield
        finally:
            self._this_thread.file = None

    @contextmanager
    def _connection(self, *, writes: bool) -> Iterator[sqlite3.Connection]:
        """Lend a connection inside a transaction, which is committed unless something is raised."""
        with translating_errors(self.path):
            with self._opening:
                file = self._follow_file()
                self._expect_file(getattr(self._this_thread, "file", None) or file)
                connection = self._idle.pop() if self._idle else self._connect()
            try:
                # Setting this makes SQLite compile every statement again, so a read leaves it as it is.
                if writes:
                    connection.execute("PRAGMA query_only = OFF")
                # A plain BEGIN that reads first fails at once if another writer gets in between.
                connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                yield connection
                connection.commit()
                if writes:
                    connection.execute("PRAGMA query_only = ON")
            except BaseException:
                connection.close()
                raise
            self._take_back(connection, file)
            if writes:
                self._expect_file(file)

    def _connect(self) -> sqlite3.Connection:
        connection = connect(self.path)
        # Otherwise each statement that might have to be undone copies its pages to a temporary file.
        connection.execute("PRAGMA temp_store = MEMORY")
        # Opening with `mode=ro` would do, but could not fold the log into the file on closing.
        connection.execute("PRAGMA query_only = ON")
        return connection

    def _take_back(self, connection: sqlite3.Connection, file: _FileId) -> None:
        with self._opening:
            if file == self._opened_file:
                self._idle.append(connection)
            else:
                connection.close()

    def _follow_file(self) -> _FileId:
        """Open whichever file is at the path now.

        A connection would go on using a file that has been deleted, recovered or restored.
        """
        with self._opening:
            if self._opened_file is None or self._opened_file != self._current_file():
                self.close()
                self._migrate()
                self._opened_file = self._current_file()
                try:
                    self._apply_new_rules()
                except BaseException:
                    self.close()
                    raise
            return self._opened_file

    def _expect_file(self, file: _FileId) -> None:
        if self._current_file() != file:
            raise ReplacedStoreError(f"{self.path} was replaced while it was in use. Try again.")

    def _current_file(self) -> _FileId:
        try:
            found = self.path.stat()
        except FileNotFoundError:
            return None
        return found.st_dev, found.st_ino


class ReadTransaction:
    """One unchanging view of the store. Each method takes a query and its values, as `Sql` does."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def rows(self, shape: type[_Row], query: str, /, **values: object) -> list[_Row]:
        return list(self.each(shape, query, **values))

    def row(self, shape: type[_Row], query: str, /, **values: object) -> _Row | None:
        return next(self.each(shape, query, **values), None)

    def only(self, shape: type[_Row], query: str, /, **values: object) -> _Row:
        """Read the one row that there must be."""
        (row,) = self.each(shape, query, **values)
        return row

    def each(self, shape: type[_Row], query: str, /, **values: object) -> Iterator[_Row]:
        """Read rows as they are needed, into a named tuple or a pydantic model.

        The columns are named as the shape's fields are. A named tuple, which is the quicker, needs all
        of them in order. A model takes any of them, and the rest keep their defaults.
        """
        cursor = self._run(query, values)
        columns = tuple(column[0] for column in cursor.description)
        return map(_row_maker(shape, columns), cursor)  # type: ignore[arg-type]  # a class is hashable

    def column(self, kind: type[_Value], query: str, /, **values: object) -> list[_Value]:
        return [value for (value,) in self._run(query, values)]

    def value(self, kind: type[_Value], query: str, /, **values: object) -> _Value | None:
        """Read the first row's one column. None if there is no row."""
        row = self._run(query, values).fetchone()
        return None if row is None else row[0]

    def mapping(
        self, keys: type[_Key], kind: type[_Value], query: str, /, **values: object
    ) -> dict[_Key, _Value]:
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
def read(store: Database) -> Iterator[ReadTransaction]:
    """Begin a read transaction."""
    with store._connection(writes=False) as connection:
        yield ReadTransaction(connection)


class Sql:
    """A query or a part of one, with a value for each `:name` in it.

    A collection makes a list for `IN :name`, however long it is. A mapping makes a JSON object for
    `json_each(:name)`. Another `Sql` is inserted as it is, in brackets.
    """

    def __init__(self, text: str, /, **values: object) -> None:
        self.parameters: list[object] = []
        pieces = list(_split_at_placeholders(text))
        pieces[1::2] = [self._bind(values[name]) for name in pieces[1::2]]
        self.text = "".join(pieces)

    def _bind(self, value: object) -> str:
        if value is None or isinstance(value, int):
            self.parameters.append(value)
            return "?"
        if isinstance(value, Sql):
            self.parameters += value.parameters
            return f"({value.text})"
        if isinstance(value, str):
            self.parameters.append(storable(value))
        elif isinstance(value, Mapping):
            self.parameters.append(as_json(value))
        elif isinstance(value, Collection):
            self.parameters.append(as_json(list(value)))
            return "(SELECT value FROM json_each(?))"
        else:
            self.parameters.append(value)
        return "?"


def all_of(conditions: Iterable[Sql]) -> Sql:
    return _joined(list(conditions), " AND ", when_empty="1")


def any_of(conditions: Iterable[Sql]) -> Sql:
    return _joined(list(conditions), " OR ", when_empty="0")


def under(column: str, folder: str) -> Sql:
    """Ask whether a column is the folder or something inside it, in a form that an index serves."""
    # '0' is the character that follows '/'.
    return Sql(
        f"{column} = :folder OR ({column} > :folder || '/' AND {column} < :folder || '0')", folder=folder
    )


def contains(column: str, text: str) -> Sql:
    """Ask whether a column has the text in it. Like `ends_with`, it ignores the case of ASCII letters."""
    return _like(column, f"%{_escaped_for_like(text)}%")


def starts_with(column: str, text: str) -> Sql:
    """Ask whether a column begins with the text, case and all, in a form that an index serves."""
    return Sql(f"{column} BETWEEN :first AND :last", first=text, last=text + LAST_CHARACTER)


def ends_with(column: str, text: str) -> Sql:
    return _like(column, f"%{_escaped_for_like(text)}")


def columns_of(shape: type[NamedTuple], table: str) -> str:
    """List a shape's fields for a SELECT, when all are columns of one table."""
    return ", ".join(f"{table}.{field}" for field in shape._fields)


def as_json(value: object) -> str:
    return storable(json.dumps(value, ensure_ascii=False))


def read_only_uri(path: PurePath) -> str:
    """Give the URI that opens a database read-only.

    SQLite refuses a URI that has a host, so the server of a UNC path stays part of the path.
    """
    spelled = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file:///{spelled.removeprefix('/')}?mode=ro"


def connect(path: Path, wait_seconds: float = _WAIT_SECONDS) -> sqlite3.Connection:
    """Open a connection that has our SQL functions, and begins no transaction by itself."""
    connection = sqlite3.connect(path, timeout=wait_seconds, isolation_level=None, check_same_thread=False)
    try:
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA cache_size = -10000")
    except sqlite3.Error:
        connection.close()
        raise
    connection.create_function("code_of", 1, code_of, deterministic=True)
    connection.create_function("prose_of", 1, prose_of, deterministic=True)
    connection.create_function("folded", 1, lambda text: text and folded(text), deterministic=True)
    return connection


@contextmanager
def translating_errors(path: Path) -> Iterator[None]:
    """Turn what SQLite and the file system raise into errors that a user can act on."""
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        if _primary_code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise corrupt(path, str(error)) from error
        raise StoreError(f"The store {path} cannot be used: {error}.") from error


def corrupt(path: Path, cause: str) -> CorruptStoreError:
    return CorruptStoreError(
        f"The store {path} is corrupt ({cause}). It was left as it is. "
        "`cursor-chat-history-mcp doctor --recover` saves what can still be read."
    )


def _primary_code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


@cache
def _row_maker(shape: Any, columns: tuple[str, ...]) -> Callable[[Any], Any]:
    """Make the function that turns a row of these columns into the shape."""
    if issubclass(shape, tuple):
        return _tuple_maker(shape, columns)
    return _model_maker(shape, columns)


def _tuple_maker(shape: type[NamedTuple], columns: tuple[str, ...]) -> Callable[[Any], NamedTuple]:
    if columns != shape._fields:
        raise TypeError(f"{shape.__name__} does not have the fields {columns}")
    decoders = _decoders(shape.__annotations__.values())
    if not decoders:
        return shape._make
    return lambda row: shape._make(_decoded(row, decoders))


def _model_maker(shape: type["BaseModel"], columns: tuple[str, ...]) -> Callable[[Any], "BaseModel"]:
    fields = shape.model_fields
    if not fields.keys() >= set(columns):
        raise TypeError(f"{shape.__name__} does not have the fields {columns}")
    decoders = _decoders(fields[column].annotation for column in columns)
    return lambda row: shape.model_validate(dict(zip(columns, _decoded(row, decoders), strict=True)))


def _decoders(field_types: Iterable[Any]) -> list[tuple[int, _Decoder]]:
    """List the columns that need decoding, by index."""
    decoders = map(_decoder, field_types)
    return [(index, decoder) for index, decoder in enumerate(decoders) if decoder]


def _decoder(kind: Any) -> _Decoder | None:
    """Pick a type's decoder. Flags and times are integers in SQL; collections and nested shapes are JSON."""
    if hasattr(kind, "model_fields"):
        return json.loads
    if get_origin(kind) is list:
        (item,) = get_args(kind)
        if hasattr(item, "_make"):
            return lambda text: list(map(item._make, json.loads(text)))
    return _DECODERS.get(kind) or _DECODERS.get(get_origin(kind))


def _decoded(row: Iterable[object], decoders: list[tuple[int, _Decoder]]) -> list[object]:
    values = list(row)
    for index, decode in decoders:
        values[index] = decode(values[index])
    return values


def _like(column: str, pattern: str) -> Sql:
    return Sql(f"{column} LIKE :pattern ESCAPE '^'", pattern=pattern)


def _escaped_for_like(text: str) -> str:
    return text.replace("^", "^^").replace("%", "^%").replace("_", "^_")


def _joined(conditions: list[Sql], operator: str, *, when_empty: str) -> Sql:
    whole = Sql(when_empty)
    if conditions:
        whole.text = operator.join(f"({condition.text})" for condition in conditions)
        whole.parameters = [value for condition in conditions for value in condition.parameters]
    return whole


@lru_cache(maxsize=512)
def _split_at_placeholders(text: str) -> tuple[str, ...]:
    """Split a query into text and placeholders' names, by turns."""
    return tuple(_PLACEHOLDER.split(text))
