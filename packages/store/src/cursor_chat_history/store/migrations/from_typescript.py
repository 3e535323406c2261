"""Taking over the `links.sqlite` of the TypeScript program (0.2), which has the same path as ours.

It is turned into our first format, which never changes, and the usual steps go on from there.
"""

import codecs
import json
import posixpath
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from datetime import datetime
from pathlib import Path

from cursor_chat_history.store.dates import to_ms
from cursor_chat_history.store.errors import StoreError
from cursor_chat_history.store.redaction.redact import redact
from cursor_chat_history.store.words import extra_terms

_TABLES = ("links", "commits", "conversations")
_TEXTS = {
    "title": "title",
    "summary": "summary",
    "aiSummary": "ai_summary",
    "searchableText": "searchable_text",
}
_FILE_KINDS = {"capturedFiles": "edited", "relevantFiles": "attached", "attachedFolders": "folder"}


def is_typescript_store(connection: sqlite3.Connection) -> bool:
    """Tell whether the TypeScript program wrote this database."""
    return "capturedFiles" in _columns_of(connection, "conversations")


def convert(connection: sqlite3.Connection, store: Path, first_step: str) -> None:
    """Convert it in one transaction, after saving a copy.

    Everything is kept but automatic links with no shared file, which only time made.
    """
    _backup_path(store).touch(0o600)
    with closing(sqlite3.connect(_backup_path(store))) as copy:
        connection.backup(copy)
    setting_aside = "".join(f"ALTER TABLE {table} RENAME TO old_{table};" for table in _TABLES)
    connection.execute("PRAGMA secure_delete = ON")  # the old rows were never redacted
    with connection:
        connection.executescript(f"BEGIN IMMEDIATE; {setting_aside} {first_step}")
        try:
            _carry_over(connection)
        except (ValueError, TypeError) as error:
            raise StoreError(f"The 0.2 store has a row that cannot be read, and was kept: {error}") from error
        for table in _TABLES:
            connection.execute(f"DROP TABLE old_{table}")
        connection.execute("INSERT INTO conversation_search (conversation_search) VALUES ('rebuild')")
        connection.execute("PRAGMA user_version = 1")


def forget_in_copy(store: Path, conversation_ids: Iterable[str]) -> None:
    """Remove conversations from the saved copy, which is one of our files too."""
    if _backup_path(store).exists():
        with closing(sqlite3.connect(_backup_path(store), isolation_level=None)) as copy:
            names = [(name,) for name in conversation_ids]
            for table in ("links", "conversations"):
                copy.executemany(f"DELETE FROM {table} WHERE conversationId = ?", names)
            copy.execute("VACUUM")


def redact_copy(store: Path) -> None:
    """Apply today's redaction to the saved copy, if there is one."""
    if _backup_path(store).exists():
        with closing(sqlite3.connect(_backup_path(store), isolation_level=None)) as copy:
            copy.create_function("redacted", 1, lambda text: text and redact(text))
            for column in _TEXTS:
                copy.execute(f"UPDATE conversations SET {column} = redacted({column})")
            copy.execute("UPDATE commits SET message = redacted(message)")
            copy.execute("VACUUM")


def _backup_path(store: Path) -> Path:
    return store.with_name(f"{store.name}.0.2-backup")


def _carry_over(connection: sqlite3.Connection) -> None:
    def rows(query: str) -> list[sqlite3.Row]:
        cursor = connection.execute(query)
        return [sqlite3.Row(cursor, row) for row in cursor.fetchall()]

    has_agent = "agent" in _columns_of(connection, "old_conversations")  # from 0.2.1 on
    agent = "agent" if has_agent else "'cursor'"
    for row in rows(
        f"""SELECT conversationId, {agent} AS agent, workspaceRoot, projectName, createdAt, updatedAt,
            lastHookEvent, {", ".join([*_TEXTS, *_FILE_KINDS])}
        FROM old_conversations"""
    ):
        _carry_conversation(connection, row)
    for row in rows(
        """SELECT commitHash, repoPath, branch, author, message, committedAt, changedFiles, createdAt
        FROM old_commits"""
    ):
        _carry_commit(connection, row)
    for row in rows(
        """SELECT conversations.key AS conversation_key, commits.key AS commit_key,
            matchedFiles, status, confidence, createdAt
        FROM old_links
        JOIN conversations ON conversation_id = conversationId
        JOIN commits ON commit_hash = commitHash"""
    ):
        _carry_link(connection, row)


def _carry_conversation(connection: sqlite3.Connection, row: sqlite3.Row) -> None:
    root = _with_forward_slashes(row["workspaceRoot"])
    files = [(root, "workspace")] if root else []
    for column, kind in _FILE_KINDS.items():
        files += [(_absolute_path(name, root), kind) for name in json.loads(row[column])]
    texts = {ours: row[theirs] and redact(row[theirs]) for theirs, ours in _TEXTS.items()}
    updated_at = _epoch_ms(row["updatedAt"])
    key = _insert(
        connection,
        "conversations",
        conversation_id=row["conversationId"],
        bare_id=row["conversationId"].split(":", 1)[-1],
        agent=row["agent"],
        workspace_root=root or None,
        project_name=row["projectName"],
        created_at=_epoch_ms(row["createdAt"]),
        updated_at=updated_at,
        last_hook_event=row["lastHookEvent"],
        file_count=len({location for location, kind in files if kind in ("edited", "attached")}),
        extra_terms=extra_terms(" ".join(filter(None, texts.values()))),
        **texts,
    )
    for location, kind in dict.fromkeys(files):
        known = connection.execute("SELECT key FROM files WHERE location = ?", (location,)).fetchone()
        file_key = (
            known[0]
            if known
            else _insert(connection, "files", location=location, name=posixpath.basename(location))
        )
        owner = {"conversation_key": key, "file_key": file_key}
        _insert(connection, "conversation_files", **owner, kind=kind, mentions=1)
        if kind == "edited":
            _insert(
                connection,
                "edits",
                **owner,
                time=updated_at,
                undated=0,
                action="update",
                added="",
                removed="",
            )


def _carry_commit(connection: sqlite3.Connection, row: sqlite3.Row) -> None:
    key = _insert(
        connection,
        "commits",
        commit_hash=row["commitHash"],
        repo_path=_with_forward_slashes(row["repoPath"]),
        branch=row["branch"],
        author=row["author"],
        parents="",
        message=redact(row["message"]),
        authored_at=_epoch_ms(row["committedAt"]),
        committed_at=_epoch_ms(row["committedAt"]),
        created_at=_epoch_ms(row["createdAt"]),
    )
    for path in set(map(_unquoted, json.loads(row["changedFiles"]))):
        _insert(connection, "commit_files", commit_key=key, path=path, status="M")


def _carry_link(connection: sqlite3.Connection, row: sqlite3.Row) -> None:
    matched = json.loads(row["matchedFiles"])
    if row["status"] == "auto" and not matched:
        return
    key = _insert(
        connection,
        "links",
        conversation_key=row["conversation_key"],
        commit_key=row["commit_key"],
        status=row["status"],
        confidence=row["confidence"],
        evidence="manual" if row["status"] == "manual" else "files",
        message_numbers="",
        created_at=_epoch_ms(row["createdAt"]),
    )
    # It lower-cased the names in automatic links.
    changed = connection.execute("SELECT path FROM commit_files WHERE commit_key = ?", (row["commit_key"],))
    true_names = {path.lower(): path for (path,) in changed}
    for path in {true_names.get(name, name) for name in matched}:
        _insert(connection, "link_files", link_key=key, path=path)


def _insert(connection: sqlite3.Connection, table: str, **values: object) -> int:
    """Insert a row, and return its key. The SQLModel tables describe today's format, not the first."""
    marks = ", ".join(f":{name}" for name in values)
    return (
        connection.execute(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})", values).lastrowid
        or 0
    )


def _columns_of(connection: sqlite3.Connection, table: str) -> list[str]:
    return [name for (name,) in connection.execute("SELECT name FROM pragma_table_info(?)", (table,))]


def _epoch_ms(time: str) -> int:
    return to_ms(datetime.fromisoformat(time))


def _with_forward_slashes(path: str) -> str:
    if path[1:2] != ":":
        return path
    return path[0].lower() + path[1:].replace("\\", "/")


def _absolute_path(name: str, root: str) -> str:
    if name[1:2] == ":":
        return _with_forward_slashes(name)
    return posixpath.join(root, name.replace("\\", "/"))


def _unquoted(name: str) -> str:
    """Decode git's quoted octal form of a name that is not ASCII, which the old program kept."""
    if not name.startswith('"'):
        return name
    return codecs.escape_decode(name[1:-1].encode())[0].decode(errors="replace")
