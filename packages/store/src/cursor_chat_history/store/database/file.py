"""One store's file, and the connections to it."""

import sqlite3
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeAlias

from cursor_chat_history.store.errors import CorruptStoreError, ReplacedStoreError, StoreError
from cursor_chat_history.store.text.code_blocks import code_of, prose_of
from cursor_chat_history.store.text.words import folded

if TYPE_CHECKING:
    from filelock import FileLock

_WAIT_SECONDS = 30
_GLANCE_SECONDS = 0.2

_FileId: TypeAlias = tuple[int, int] | None


class Database(ABC):
    """Threads may share one, and any number of processes may have its file open."""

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
        with naming_faults(self.path), closing(connect(self.path, _GLANCE_SECONDS)) as connection:
            try:
                connection.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                if _primary_code(error) == sqlite3.SQLITE_BUSY:
                    return True
                raise
        return False

    @contextmanager
    def staying_with_file(self) -> Iterator[None]:
        """Make another file an error, and do not follow it. This is for work that keeps rows' keys."""
        with naming_faults(self.path):
            self._this_thread.file = self._follow_file()
        try:
            yield
        finally:
            self._this_thread.file = None

    @contextmanager
    def _connection(self, *, writes: bool) -> Iterator[sqlite3.Connection]:
        """Lend a connection inside a transaction, which is committed unless something is raised."""
        with naming_faults(self.path):
            with self._opening:
                file = self._follow_file()
                self._expect(getattr(self._this_thread, "file", None) or file)
                connection = self._idle.pop() if self._idle else self._connect()
            try:
                # Opening with `mode=ro` would do, but could not fold the log into the file on closing.
                connection.execute(f"PRAGMA query_only = {not writes}")
                # A plain BEGIN that reads first fails at once if another writer gets in between.
                connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                yield connection
                connection.commit()
            except BaseException:
                connection.close()
                raise
            self._take_back(connection, file)
            if writes:
                self._expect(file)

    def _connect(self) -> sqlite3.Connection:
        connection = connect(self.path)
        # Otherwise each statement that might have to be undone copies its pages to a temporary file.
        connection.execute("PRAGMA temp_store = MEMORY")
        return connection

    def _take_back(self, connection: sqlite3.Connection, file: _FileId) -> None:
        with self._opening:
            if file == self._opened_file:
                self._idle.append(connection)
            else:
                connection.close()

    def _follow_file(self) -> _FileId:
        """A connection would go on using a file that has been deleted, recovered or restored."""
        with self._opening:
            if self._opened_file is None or self._opened_file != self._file_now():
                self.close()
                self._migrate()
                self._opened_file = self._file_now()
                try:
                    self._apply_new_rules()
                except BaseException:
                    self.close()
                    raise
            return self._opened_file

    def _expect(self, file: _FileId) -> None:
        if self._file_now() != file:
            raise ReplacedStoreError(f"{self.path} was replaced while it was in use. Try again.")

    def _file_now(self) -> _FileId:
        try:
            found = self.path.stat()
        except FileNotFoundError:
            return None
        return found.st_dev, found.st_ino


def connect(path: Path, wait_seconds: float = _WAIT_SECONDS) -> sqlite3.Connection:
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
def naming_faults(path: Path) -> Iterator[None]:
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
