"""Taking over the `links.sqlite` of the TypeScript program (0.2), which has the same path as ours."""

import codecs
import json
import posixpath
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from datetime import datetime
from pathlib import Path

from cursor_chat_history.store.errors import StoreError
from cursor_chat_history.store.schema.instants import to_ms
from cursor_chat_history.store.text.redaction import redact
from cursor_chat_history.store.text.words import extra_terms

_TABLES = ("links", "commits", "conversations")
SET_ASIDE = "".join(f"ALTER TABLE {table} RENAME TO old_{table};" for table in _TABLES)
_TEXTS = ("title", "summary", "aiSummary", "searchableText")
_FILE_KINDS = {"capturedFiles": "edited", "relevantFiles": "attached", "attachedFolders": "folder"}


def copy_path(store: Path) -> Path:
    return store.with_name(f"{store.name}.0.2-backup")


def is_one(connection: sqlite3.Connection) -> bool:
    query = "SELECT 1 FROM pragma_table_info('conversations') WHERE name = 'capturedFiles'"
    return connection.execute(query).fetchone() is not None


def save_copy(connection: sqlite3.Connection, store: Path) -> None:
    copy_path(store).touch(0o600)
    with closing(sqlite3.connect(copy_path(store))) as copy:
        connection.backup(copy)


def forget_in_copy(store: Path, conversation_ids: Iterable[str]) -> None:
    """The saved copy is one of our files too."""
    if copy_path(store).exists():
        with closing(sqlite3.connect(copy_path(store), isolation_level=None)) as copy:
            names = [(name,) for name in conversation_ids]
            for table in ("links", "conversations"):
                copy.executemany(f"DELETE FROM {table} WHERE conversationId = ?", names)
            copy.execute("VACUUM")


def redact_copy(store: Path) -> None:
    if copy_path(store).exists():
        with closing(sqlite3.connect(copy_path(store), isolation_level=None)) as copy:
            copy.create_function("redacted", 1, lambda text: text and redact(text))
            for column in _TEXTS:
                copy.execute(f"UPDATE conversations SET {column} = redacted({column})")
            copy.execute("UPDATE commits SET message = redacted(message)")
            copy.execute("VACUUM")


def carry_over(connection: sqlite3.Connection) -> None:
    """Keep everything but automatic links with no shared file, which only closeness in time made."""
    connection.row_factory = sqlite3.Row
    connection.execute("PRAGMA secure_delete = ON")  # the old rows were never redacted
    try:
        for row in connection.execute("SELECT * FROM old_conversations").fetchall():
            _carry_conversation(connection, dict(row))
        for row in connection.execute("SELECT * FROM old_commits").fetchall():
            _carry_commit(connection, row)
        for row in connection.execute(
            """SELECT old_links.*, conversations.key AS conversation, commits.key AS 'commit' FROM old_links
            JOIN conversations ON conversation_id = conversationId JOIN commits ON commit_hash = commitHash"""
        ).fetchall():
            _carry_link(connection, row)
    except (ValueError, TypeError) as error:
        raise StoreError(f"The 0.2 store has a row that cannot be read, and was kept: {error}") from error
    for table in _TABLES:
        connection.execute(f"DROP TABLE old_{table}")
    connection.execute("INSERT INTO conversation_search (conversation_search) VALUES ('rebuild')")


def _carry_conversation(connection: sqlite3.Connection, row: dict[str, str]) -> None:
    root = _forward(row["workspaceRoot"])
    files = [(root, "workspace")] if root else []
    for column, kind in _FILE_KINDS.items():
        files += [(_located(name, root), kind) for name in json.loads(row[column])]
    texts = [row[name] and redact(row[name]) for name in _TEXTS]
    key = connection.execute(
        """INSERT INTO conversations (conversation_id, bare_id, agent, workspace_root, project_name,
            created_at, updated_at, last_hook_event, file_count, extra_terms,
            title, summary, ai_summary, searchable_text)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        (
            *(row["conversationId"], row["conversationId"].split(":", 1)[-1], row.get("agent", "cursor")),
            *(root or None, row["projectName"], _ms(row["createdAt"]), _ms(row["updatedAt"])),
            row["lastHookEvent"],
            len({location for location, kind in files if kind in ("edited", "attached")}),
            extra_terms(" ".join(filter(None, texts))),
            *texts,
        ),
    ).lastrowid
    for location, kind in dict.fromkeys(files):
        named = (location, posixpath.basename(location))
        connection.execute("INSERT OR IGNORE INTO files (location, name) VALUES (?, ?)", named)
        (file,) = connection.execute("SELECT key FROM files WHERE location = ?", (location,)).fetchone()
        connection.execute("INSERT INTO conversation_files VALUES (?, ?, ?, 1)", (key, file, kind))
        if kind == "edited":
            connection.execute(
                """INSERT INTO edits (conversation_key, file_key, time, undated, action, added, removed)
                VALUES (?, ?, ?, 0, 'update', '', '')""",
                (key, file, _ms(row["updatedAt"])),
            )


def _carry_commit(connection: sqlite3.Connection, row: sqlite3.Row) -> None:
    key = connection.execute(
        """INSERT INTO commits (commit_hash, repo_path, branch, author, parents, message,
            authored_at, committed_at, created_at) VALUES (?, ?, ?, ?, '', ?, ?, ?, ?)""",
        (
            *(row["commitHash"], _forward(row["repoPath"]), row["branch"], row["author"]),
            *(redact(row["message"]), _ms(row["committedAt"]), _ms(row["committedAt"])),
            _ms(row["createdAt"]),
        ),
    ).lastrowid
    names = [(key, _unquoted(name)) for name in json.loads(row["changedFiles"])]
    connection.executemany("INSERT OR IGNORE INTO commit_files VALUES (?, ?, 'M', NULL)", names)


def _carry_link(connection: sqlite3.Connection, row: sqlite3.Row) -> None:
    matched = json.loads(row["matchedFiles"])
    if row["status"] == "auto" and not matched:
        return
    key = connection.execute(
        """INSERT INTO links (conversation_key, commit_key, status, confidence, evidence, message_numbers,
            created_at) VALUES (?, ?, ?, ?, ?, '', ?)""",
        (
            *(row["conversation"], row["commit"], row["status"], row["confidence"]),
            "manual" if row["status"] == "manual" else "files",
            _ms(row["createdAt"]),
        ),
    ).lastrowid
    # It lower-cased the names in automatic links.
    changed = connection.execute("SELECT path FROM commit_files WHERE commit_key = ?", (row["commit"],))
    true_names = {path.lower(): path for (path,) in changed}
    names = [(key, true_names.get(name, name)) for name in matched]
    connection.executemany("INSERT OR IGNORE INTO link_files VALUES (?, ?)", names)


def _ms(time: str) -> int:
    return to_ms(datetime.fromisoformat(time))


def _forward(path: str) -> str:
    return path[0].lower() + path[1:].replace("\\", "/") if path[1:2] == ":" else path


def _located(name: str, root: str) -> str:
    return _forward(name) if name[1:2] == ":" else posixpath.join(root, name.replace("\\", "/"))


def _unquoted(name: str) -> str:
    """It kept git's quoted octal form of names that are not ASCII."""
    if not name.startswith('"'):
        return name
    return codecs.escape_decode(name[1:-1].encode())[0].decode(errors="replace")
