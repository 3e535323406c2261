"""Checking the store, and saving what can still be read from one that is corrupt."""

import glob
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from cursor_chat_history.store.change_log import CONVERSATION
from cursor_chat_history.store.dates import now
from cursor_chat_history.store.errors import StoreError
from cursor_chat_history.store.message_ids import NUMBER_BITS
from cursor_chat_history.store.migrations.apply import STEPS, build_tables, format_of, migrate
from cursor_chat_history.store.paths import OWNER_ONLY
from cursor_chat_history.store.read.exclusions import read_exclusion_list
from cursor_chat_history.store.sqlite import Database, corrupt, read, read_only_uri
from cursor_chat_history.store.write.transaction import SEARCH_INDEXES

_NOT_COPIED = {"sources", "source_entries"}
"""Without these, every source is read again."""
_MADE_AGAIN = {"changes", "rule_versions", "nearby", "recall_answers", "exclusions", "kept_out"}
"""Nothing is lost with these: a sync derives them again, or takes them from the list beside the store."""
_FILE_SUFFIXES = ("", "-wal", "-shm")


class Recovery(NamedTuple):
    """What `recover` saved, and where the damaged file now is."""

    damaged_file: Path
    conversations: int
    links: int
    damaged_tables: list[str]
    """The tables that could not be read to the end, and that a sync may not fill again."""


def check_integrity(store: Database) -> None:
    """Raise `CorruptStoreError` if the file is damaged."""
    with read(store) as transaction:
        verdict = transaction.value(str, "PRAGMA quick_check(1)") or ""
    if verdict != "ok":
        raise corrupt(store.path, " ".join(verdict.split()))


def recover(path: Path) -> Recovery:
    """Put what can be read into a new store. The damaged file is kept under another name."""
    draft = path.with_name(f"{path.name}.recovering")
    kept = path.with_name(f"{path.name}.corrupt-{now():%Y%m%d-%H%M%S}")
    _delete_database(draft)
    draft.touch(OWNER_ONLY)
    with closing(sqlite3.connect(draft)) as new:
        with closing(sqlite3.connect(read_only_uri(path), uri=True)) as old:
            damaged = _copy_readable(old, new)
        if "exclusions" in damaged and read_exclusion_list(path) is None:
            new.close()
            _delete_database(draft)
            raise StoreError(
                f"Nothing was recovered: {path} no longer says what you had forgotten or excluded, so a new "
                "store would read it all again. To start afresh, move that file away, run `exclude` for each "
                "project, then `sync`, and `forget` each conversation again."
            )
        migrate(new, draft)
        with new:
            _restore_consistency(new)
        conversations = new.execute("SELECT count(*) FROM conversations").fetchone()[0]
        links = new.execute("SELECT count(*) FROM links").fetchone()[0]
    # There is never a moment with no store, in which another process would start an empty one.
    shutil.copy2(path, kept)
    for suffix in _FILE_SUFFIXES[1:]:
        with suppress(FileNotFoundError):
            Path(f"{path}{suffix}").rename(f"{kept}{suffix}")
    draft.replace(path)
    return Recovery(kept, conversations, links, sorted(damaged - _MADE_AGAIN))


def damaged_files(path: Path) -> list[Path]:
    """List the files that recovery has set aside."""
    return sorted(path.parent.glob(f"{glob.escape(path.name)}.corrupt-*[0-9]"))


def _delete_database(path: Path) -> None:
    for suffix in _FILE_SUFFIXES:
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def _copy_readable(old: sqlite3.Connection, new: sqlite3.Connection) -> set[str]:
    """Copy into tables of the damaged file's own format. Returns those that could not be read to the end."""
    old.text_factory = lambda data: data.decode(errors="replace")
    version = 0
    with suppress(sqlite3.DatabaseError):
        old.execute("PRAGMA writable_schema = ON")  # or a file that was cut short cannot be read at all
        version = format_of(old)
    build_tables(new, version if 0 < version <= len(STEPS) else len(STEPS))
    damaged: set[str] = set()
    with new:
        for table in _tables_in(new) - _NOT_COPIED:
            columns = [name for (name,) in new.execute("SELECT name FROM pragma_table_info(?)", (table,))]
            marks = ", ".join("?" * len(columns))
            insert = f"INSERT OR IGNORE INTO {table} ({', '.join(columns)}) VALUES ({marks})"
            for row in _readable_rows(old, table, columns, damaged):
                with suppress(sqlite3.IntegrityError):
                    new.execute(insert, row)
    return damaged


def _tables_in(connection: sqlite3.Connection) -> set[str]:
    """List the tables, without SQLite's own, virtual ones, and those behind the search indexes."""
    names = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage")
    return {name for (name,) in names if not name.startswith(("sqlite_", *SEARCH_INDEXES))}


def _readable_rows(
    connection: sqlite3.Connection, table: str, columns: list[str], damaged: set[str]
) -> Iterator[tuple[object, ...]]:
    """Read in order of the first column. At a damaged page, take ever longer steps to get past it."""
    start = 0
    step = 1
    while start < 2**62:
        # The first try has no lower bound, since a text such as a path sorts before "0".
        bound = f"WHERE {columns[0]} >= {start}" if start else ""
        query = f"SELECT {', '.join(columns)} FROM {table} {bound} ORDER BY {columns[0]}"
        try:
            for row in connection.execute(query):
                yield row
                if isinstance(row[0], int) and row[0] > start:
                    start = row[0]
                    step = 1
            return
        except sqlite3.DatabaseError:
            damaged.add(table)
            start += step
            step *= 2


def _restore_consistency(connection: sqlite3.Connection) -> None:
    """Drop what has lost its parent, and have the rest checked against its sources again."""
    from cursor_chat_history.store import schema  # SQLModel is slow to load

    for name in ("conversations", "files"):
        connection.execute(
            f"""UPDATE {name} SET repository_key = NULL WHERE repository_key NOT IN (SELECT key
            FROM repositories)"""
        )
    for table in schema.Table.metadata.sorted_tables:
        for key in table.foreign_keys:
            parents = f"SELECT {key.column.name} FROM {key.column.table.name}"
            # To SQL even NULL is "not in" an empty table.
            is_orphan = f"{key.parent.name} IS NOT NULL AND {key.parent.name} NOT IN ({parents})"
            connection.execute(f"DELETE FROM {table.name} WHERE {is_orphan}")
    connection.execute(
        f"DELETE FROM messages WHERE id >> {NUMBER_BITS} NOT IN (SELECT key FROM conversations)"
    )
    for name in ("code_blocks", "touches", "message_folders", "token_counts", "edits", "commit_claims"):
        connection.execute(f"DELETE FROM {name} WHERE message_id NOT IN (SELECT id FROM messages)")
    for name in ("touches", "message_folders"):
        connection.execute(f"DELETE FROM {name} WHERE file_key NOT IN (SELECT key FROM files)")
    connection.execute("UPDATE conversations SET copy_afresh = 1")
    connection.execute("INSERT INTO changes (kind, key) SELECT ?, key FROM conversations", (CONVERSATION,))
    connection.execute("UPDATE files SET placed = 0")
    connection.execute(
        "UPDATE edits SET observation_key = NULL WHERE observation_key NOT IN (SELECT key FROM observations)"
    )
    connection.execute("UPDATE repositories SET refs_stamp = NULL, recorded_since = NULL")
    # The new log may use positions again, so every subscriber begins at its start.
    connection.execute("UPDATE consumers SET position = 0")
    connection.execute("DELETE FROM recall_answers")
    connection.execute("UPDATE recall_settings SET rules_version = 0")
    for index in SEARCH_INDEXES:
        connection.execute(f"INSERT INTO {index} ({index}) VALUES ('rebuild')")
