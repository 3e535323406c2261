"""Opening the store, and its transactions."""

import json
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeAlias, cast

from filelock import FileLock
from sqlalchemy import QueuePool, create_engine
from sqlalchemy.exc import DBAPIError
from sqlmodel import Session

from cursor_chat_history.store.errors import CorruptStoreError, ReplacedStoreError, StoreError
from cursor_chat_history.store.locations import store_path
from cursor_chat_history.store.schema import migrations
from cursor_chat_history.store.text import code_blocks
from cursor_chat_history.store.text.words import folded

Parameters: TypeAlias = Sequence[object] | Mapping[str, object]

AMONG = "IN (SELECT value FROM json_each(?))"
"""Follows a column, and takes `listed(values)` as its one parameter, however many values there are."""

_WAIT_SECONDS = 30


def listed(values: Iterable[object]) -> str:
    return json.dumps(list(values))


class Transaction(Session):
    """A SQLModel session that also runs plain SQL, for bulk writes, full-text search and aggregates."""

    @cached_property
    def _driver(self) -> sqlite3.Connection:
        return cast(sqlite3.Connection, self.connection().connection.driver_connection)

    def run(self, sql: str, parameters: Parameters = ()) -> sqlite3.Cursor:
        self.flush()
        return self._driver.execute(sql, parameters)

    def run_many(self, sql: str, rows: Iterable[Parameters]) -> None:
        self.flush()
        self._driver.executemany(sql, rows)

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return self.run(sql, parameters).fetchall()

    def column(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return [row[0] for row in self.run(sql, parameters)]

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        row = self.run(sql, parameters).fetchone()
        return None if row is None else row[0]


class Store:
    """One `links.sqlite`. Threads may share it, and any number of processes may have it open."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._engine = create_engine("sqlite://", creator=self._connect, poolclass=QueuePool, max_overflow=-1)
        self._opened_file: tuple[int, int] | None = None
        self._opening = threading.RLock()
        self._this_thread = threading.local()

    @classmethod
    def open(cls, path: str | os.PathLike[str] | None = None) -> Self:
        """Open the user's store, or the one at `path`. It is created or migrated if need be."""
        store = cls(Path(path or store_path()).absolute())
        with store._naming_faults():
            store._follow_file()
        return store

    def close(self) -> None:
        """Let go of the file. The next use opens whichever file is there by then."""
        with self._opening:
            self._engine.dispose()
            self._opened_file = None

    @contextmanager
    def staying_with_file(self) -> Iterator[None]:
        """For work that keeps rows' keys between transactions. Another file is an error, and not followed."""
        with self._naming_faults():
            self._this_thread.file = self._follow_file()
        try:
            yield
        finally:
            self._this_thread.file = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def reading(self) -> AbstractContextManager[Transaction]:
        return self._transaction("BEGIN")

    def writing(self) -> AbstractContextManager[Transaction]:
        # A plain BEGIN that reads first fails at once, without waiting, if another writer got in between.
        return self._transaction("BEGIN IMMEDIATE")

    def lock(self, purpose: str) -> FileLock:
        """A lock between processes, for work that is longer than a transaction."""
        return FileLock(f"{self.path}.{purpose}.lock", mode=0o600, thread_local=False)

    def compact(self) -> None:
        """Rewrite the file so that nothing deleted is left in a free page, the search index or the log."""
        with self._naming_faults(), closing(self._connect()) as connection:
            for index in ("message_search", "conversation_search"):
                connection.execute(f"INSERT INTO {index} ({index}) VALUES ('optimize')")
            connection.execute("VACUUM")
            if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise StoreError(f"Another program is reading {self.path}. Close it and try again.")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Transaction]:
        with self._naming_faults():
            file = self._follow_file()
            self._expect(getattr(self._this_thread, "file", None) or file)
            with Transaction(self._engine, expire_on_commit=False) as transaction:
                transaction.run(begin)
                yield transaction
                transaction.commit()
            if begin != "BEGIN":
                self._expect(file)

    def _expect(self, file: tuple[int, int] | None) -> None:
        if self._file_now() != file:
            raise ReplacedStoreError(f"{self.path} was replaced while it was in use. Try again.")

    def _file_now(self) -> tuple[int, int] | None:
        try:
            found = self.path.stat()
        except FileNotFoundError:
            return None
        return found.st_dev, found.st_ino

    def _follow_file(self) -> tuple[int, int] | None:
        """A connection would go on using a file that has been deleted, recovered or restored."""
        with self._opening:
            if self._opened_file is None or self._opened_file != self._file_now():
                self.close()
                self._make_current()
                self._opened_file = self._file_now()
                try:
                    self._follow_redaction_rules()
                except BaseException:
                    self.close()
                    raise
            return self._opened_file

    def _follow_redaction_rules(self) -> None:
        # These are built on this module.
        from cursor_chat_history.store.recording.leftovers import clear_free_pages
        from cursor_chat_history.store.recording.redacting_again import redact_again

        if redact_again(self):
            with suppress(StoreError):  # the next sync tries again
                clear_free_pages(self)

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.path, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA cache_size = -16000")
        connection.create_function("code_of", 1, code_blocks.code_of, deterministic=True)
        connection.create_function("prose_of", 1, code_blocks.prose_of, deterministic=True)
        connection.create_function("folded", 1, lambda text: text and folded(text), deterministic=True)
        return connection

    def _make_current(self) -> None:
        if not self.path.exists():
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.touch(0o600)
        with closing(self._connect()) as connection:
            if not migrations.is_current(connection, self.path):
                with self.lock("migration"):
                    if not migrations.is_current(connection, self.path):
                        migrations.migrate(connection, self.path)

    @contextmanager
    def _naming_faults(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, DBAPIError, OSError) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            code = getattr(cause, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise CorruptStoreError(
                    f"The store {self.path} is corrupt ({cause}). It was left as it is. "
                    "`cursor-chat-history-mcp doctor --recover` saves what can still be read."
                ) from error
            raise StoreError(f"The store {self.path} cannot be used: {cause}.") from error
