"""Checking the store, and saving what can still be read from one that is corrupt."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from cursor_chat_history.store.database import Store
from cursor_chat_history.store.schema.instants import now
from cursor_chat_history.store.schema.message_ids import NUMBER_BITS
from cursor_chat_history.store.schema.tables import Table

_READ_AGAIN = ("sources", "source_entries")
_SIDE_FILES = ("", "-wal", "-shm")


class Recovery(NamedTuple):
    damaged_file: Path
    conversations: int
    links: int


def check_integrity(store: Store) -> None:
    """Raises `CorruptStoreError`."""
    with store.reading() as transaction:
        if (verdict := transaction.value("PRAGMA quick_check(1)")) != "ok":
            error = sqlite3.DatabaseError(" ".join(verdict.split()))
            error.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
            raise error


def recover(path: Path) -> Recovery:
    """The damaged file is kept under another name. The next sync reads every source again."""
    draft, kept = (
        path.with_name(f"{path.name}.{name}") for name in ("recovering", f"corrupt-{now():%Y%m%d-%H%M%S}")
    )
    for side in _SIDE_FILES:
        Path(f"{draft}{side}").unlink(missing_ok=True)
    Store.open(draft).close()
    Path(f"{draft}.migration.lock").unlink(missing_ok=True)
    with (
        closing(sqlite3.connect(draft)) as new,
        closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as old,
    ):
        old.text_factory = lambda data: data.decode(errors="replace")
        with suppress(sqlite3.DatabaseError):
            old.execute("PRAGMA writable_schema = ON")  # or a file that was cut short cannot be read at all
        with new:
            for name, table in Table.metadata.tables.items():
                if name not in _READ_AGAIN:
                    insert = f"INSERT OR IGNORE INTO {name} VALUES ({', '.join('?' * len(table.columns))})"
                    for row in _readable_rows(old, name, [column.name for column in table.columns]):
                        with suppress(sqlite3.IntegrityError):
                            new.execute(insert, row)
            _make_whole(new)
        counts = [
            new.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in ("conversations", "links")
        ]
    for side in _SIDE_FILES:
        with suppress(FileNotFoundError):
            Path(f"{path}{side}").rename(f"{kept}{side}")
    draft.rename(path)
    return Recovery(kept, *counts)


def _readable_rows(connection: sqlite3.Connection, table: str, columns: list[str]) -> Iterator[Any]:
    """In order of the first column. At a damaged page, ever longer steps are taken to get past it."""
    query = f"SELECT {', '.join(columns)} FROM {table} WHERE {columns[0]} >= ? ORDER BY {columns[0]}"
    start, step = 0, 1
    while start < 2**62:
        try:
            for row in connection.execute(query, (start,)):
                yield row
                if isinstance(row[0], int) and row[0] > start:
                    start, step = row[0], 1
            return
        except sqlite3.DatabaseError:
            start, step = start + step, step * 2


def _make_whole(connection: sqlite3.Connection) -> None:
    """Drop what has lost its parent, and have the rest checked against its sources again."""
    for name in ("conversations", "files"):
        connection.execute(
            f"""UPDATE {name} SET repository_key = NULL WHERE repository_key NOT IN (SELECT key
            FROM repositories)"""
        )
    for table in Table.metadata.sorted_tables:
        for key in table.foreign_keys:
            parents = f"SELECT {key.column.name} FROM {key.column.table.name}"
            connection.execute(f"DELETE FROM {table.name} WHERE {key.parent.name} NOT IN ({parents})")
    connection.execute(
        f"DELETE FROM messages WHERE id >> {NUMBER_BITS} NOT IN (SELECT key FROM conversations)"
    )
    for name in ("code_blocks", "touches", "edits", "commit_claims"):
        connection.execute(f"DELETE FROM {name} WHERE message_id NOT IN (SELECT id FROM messages)")
    connection.execute("DELETE FROM touches WHERE file_key NOT IN (SELECT key FROM files)")
    connection.execute("UPDATE messages SET digest = -id")
    connection.execute("UPDATE files SET placed = 0")
    connection.execute("UPDATE repositories SET refs_stamp = NULL, tips = ''")
    for index in ("message_search", "conversation_search"):
        connection.execute(f"INSERT INTO {index} ({index}) VALUES ('rebuild')")
