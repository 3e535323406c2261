"""Numbered steps in `steps/`, counted by `PRAGMA user_version`. A released step is never edited."""

import sqlite3
from pathlib import Path

from cursor_chat_history.store.errors import NewerStoreError, StoreError
from cursor_chat_history.store.schema import typescript_store

STEPS = sorted((Path(__file__).parent / "steps").glob("*.sql"))


def is_current(connection: sqlite3.Connection, path: Path) -> bool:
    version = _version(connection)
    if version > len(STEPS):
        raise NewerStoreError(
            f"{path} was written by a newer release (format {version}; this one reads up to {len(STEPS)}). "
            "It was left as it is. Upgrade cursor-chat-history-mcp."
        )
    return version == len(STEPS)


def migrate(connection: sqlite3.Connection, path: Path) -> None:
    """All steps in one transaction, so a migration that is cut short leaves the file as it was."""
    version = _version(connection)
    inherited = version == 0 and typescript_store.is_one(connection)
    if inherited:
        typescript_store.save_copy(connection, path)
    elif version == 0 and connection.execute("SELECT 1 FROM sqlite_master").fetchone():
        raise StoreError(f"{path} is another program's database. Point CURSOR_LINKS_DB_PATH elsewhere.")
    path.chmod(0o600)
    connection.execute("PRAGMA page_size = 8192")  # only a new file takes it
    connection.execute("PRAGMA journal_mode = WAL")
    steps = [step.read_text(encoding="utf-8") for step in STEPS[version:]]
    set_aside = typescript_store.SET_ASIDE if inherited else ""
    with connection:
        connection.executescript("\n".join(["BEGIN IMMEDIATE;", set_aside, *steps]))
        if inherited:
            typescript_store.carry_over(connection)
        connection.execute(f"PRAGMA user_version = {len(STEPS)}")


def build_tables(connection: sqlite3.Connection, version: int) -> None:
    """Give an empty file the tables of an earlier or the current format."""
    connection.execute("PRAGMA page_size = 8192")
    connection.executescript("\n".join(step.read_text(encoding="utf-8") for step in STEPS[:version]))
    connection.execute(f"PRAGMA user_version = {version}")


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])
