"""Opening a store."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Self

from cursor_chat_history.store.change_log import rule_version
from cursor_chat_history.store.errors import StoreError
from cursor_chat_history.store.marks import RULES_VERSION
from cursor_chat_history.store.migrations.apply import is_current, migrate
from cursor_chat_history.store.paths import store_path
from cursor_chat_history.store.sqlite import Database, connect, translating_errors

_OLDEST_SQLITE = (3, 35)


class Store(Database):
    """One `links.sqlite`. Threads may share it, and any number of processes may have it open."""

    @classmethod
    def open(cls, path: str | os.PathLike[str] | None = None) -> Self:
        """Open the user's store, or the one at `path`. It is created or migrated if need be."""
        store = cls(Path(path or store_path()).absolute())
        with translating_errors(store.path):
            store._follow_file()
        return store

    def needs_upgrade(self) -> bool:
        """Tell, without doing it, whether opening the file would first migrate it or redact it again."""
        with translating_errors(self.path), closing(connect(self.path, wait_seconds=0.5)) as connection:
            if not is_current(connection, self.path):
                return True
            query = "SELECT 1 FROM rule_versions WHERE name = 'redaction' AND version >= ?"
            return connection.execute(query, [RULES_VERSION]).fetchone() is None

    def _migrate(self) -> None:
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            needed = ".".join(map(str, _OLDEST_SQLITE))
            raise StoreError(
                f"This Python has SQLite {sqlite3.sqlite_version}, which is too old. "
                f"Use a Python that has SQLite {needed} or later."
            )
        if not self.path.exists():
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.touch(0o600)
        with closing(connect(self.path)) as connection:
            if is_current(connection, self.path):
                return
            with self.lock("migration"):
                if not is_current(connection, self.path):
                    migrate(connection, self.path)

    def _apply_new_rules(self) -> None:
        if rule_version(self, "redaction") < RULES_VERSION:
            from cursor_chat_history.store.repair.redact_again import redact_again

            redact_again(self)
