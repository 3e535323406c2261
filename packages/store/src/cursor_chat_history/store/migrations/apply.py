"""Applying the numbered SQL steps of this folder. `PRAGMA user_version` counts those that a file has had."""

import sqlite3
from pathlib import Path

from cursor_chat_history.store.errors import NewerStoreError, StoreError

STEPS = sorted(Path(__file__).parent.glob("*.sql"))


def is_current(connection: sqlite3.Connection, path: Path) -> bool:
    """Tell whether a file has had every step. Raises `NewerStoreError` if a later release wrote it."""
    version = format_of(connection)
    if version > len(STEPS):
        raise NewerStoreError(
            f"{path} was written by a newer release (format {version}; this one reads up to {len(STEPS)}). "
            "It was left as it is. Upgrade cursor-chat-history-mcp."
        )
    return version == len(STEPS)


def migrate(connection: sqlite3.Connection, path: Path) -> None:
    """Take the missing steps in one transaction, so that being cut short leaves the file as it was."""
    if format_of(connection) == 0 and connection.execute("SELECT 1 FROM sqlite_master").fetchone():
        _take_over(connection, path)
    path.chmod(0o600)
    connection.execute("PRAGMA page_size = 8192")  # only a new file takes it
    connection.execute("PRAGMA journal_mode = WAL")
    _take_steps(connection, format_of(connection), len(STEPS))
    # With its usual 1 MB, FTS5 writes a batch of messages as many small segments, and has to merge them.
    connection.execute("INSERT INTO message_search (message_search, rank) VALUES ('hashsize', ?)", [2**23])


def build_tables(connection: sqlite3.Connection, version: int) -> None:
    """Give an empty file the tables of an earlier or the current format."""
    connection.execute("PRAGMA page_size = 8192")
    _take_steps(connection, 0, version)


def format_of(connection: sqlite3.Connection) -> int:
    """Give the number of steps that a file has had."""
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _take_over(connection: sqlite3.Connection, path: Path) -> None:
    """Convert the TypeScript program's store. Any other program's database is refused."""
    from cursor_chat_history.store.migrations.from_typescript import convert, is_typescript_store

    if not is_typescript_store(connection):
        raise StoreError(f"{path} is another program's database. Point CURSOR_LINKS_DB_PATH elsewhere.")
    convert(connection, path, STEPS[0].read_text(encoding="utf-8"))


def _take_steps(connection: sqlite3.Connection, reached: int, wanted: int) -> None:
    steps = [step.read_text(encoding="utf-8") for step in STEPS[reached:wanted]]
    with connection:
        connection.executescript("\n".join(["BEGIN IMMEDIATE;", *steps, f"PRAGMA user_version = {wanted};"]))
