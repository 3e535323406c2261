"""Looking into a store's files from outside. This needs no package of ours."""

import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path


def sql(store, statement, *values):
    """Look into the store's file, or harm it, from outside."""
    with closing(sqlite3.connect(store.path, timeout=30)) as database, database:
        return database.execute(statement, values).fetchall()


def contents(store):
    """What a user could see of a store, without the keys and times that depend on when it was filled."""
    chat = "JOIN conversations ON conversations.key"
    queries = {
        "conversations": """conversation_id, title, workspace_root, created_at, updated_at, message_count,
            edit_count, file_count, inherited_count FROM conversations""",
        "messages": f"""conversation_id, id & 16777215, role, time, text, output
            FROM messages {chat} = id >> 24""",
        "edits": f"""conversation_id, path, time, added, removed FROM edits {chat} = conversation_key
            JOIN files ON files.key = file_key""",
        "links": f"""conversation_id, commit_hash, status, confidence, evidence, matched_lines, total_lines,
            message_numbers FROM links {chat} = conversation_key JOIN commits
            ON commits.key = commit_key""",
        "observations": f"""conversation_id, time, type, observations.title
            FROM observations {chat} = conversation_key""",
    }
    return {name: sorted(sql(store, f"SELECT {query}"), key=repr) for name, query in queries.items()}


def assert_sound(store):
    assert sql(store, "PRAGMA integrity_check") == [("ok",)]
    assert sql(store, "PRAGMA foreign_key_check") == []
    for index in ("message_search", "conversation_search", "shared_search"):
        sql(store, f"INSERT INTO {index} ({index}, rank) VALUES ('integrity-check', 1)")


@contextmanager
def holding_write_lock(store):
    with closing(sqlite3.connect(store.path, timeout=30)) as database:
        database.execute("BEGIN IMMEDIATE")
        yield


_LIST_HOLDERS = """
import pathlib, sys
for file in pathlib.Path(sys.argv[2]).rglob("*"):
    if file.is_file() and sys.argv[1].encode() in file.read_bytes():
        print(file)
"""


def files_holding(word, folder):
    """Another process looks, since closing a file here would drop this one's SQLite locks on it."""
    listed = subprocess.check_output([sys.executable, "-Xutf8", "-S", "-c", _LIST_HOLDERS, word, folder])
    return [Path(name) for name in listed.decode().splitlines()]
