"""Syncing in the test's own process, and looking at the result."""

import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

from cursor_chat_history.cli.wiring import users_history
from cursor_chat_history.linker import Target
from cursor_chat_history.store import Store
from cursor_chat_history.store.hook_inbox import waiting_notes

_places_taken = []


def sync(store, repo=None):
    with users_history(store.path) as history:
        return history.sync(str(repo.path) if repo else None)


def sql(store, statement, *values):
    """Look into the store's file, or harm it, from outside."""
    with closing(sqlite3.connect(store.path, timeout=30)) as database, database:
        return database.execute(statement, values).fetchall()


def links(store, repo, commit):
    """After a sync, the commit's links, strongest first."""
    sync(store, repo)
    with users_history(store.path) as history:
        return [item.link for item in history.why_commit(commit, str(repo.path)).conversations]


def linked(store, repo, commit):
    return [(link.conversation_id, link.evidence.kind) for link in links(store, repo, commit)]


def nearby(store, repo, commit):
    sync(store, repo)
    with users_history(store.path) as history:
        found = history.why_commit(commit, str(repo.path))
    return [item.conversation.conversation_id for item in found.nearby]


def ask_why(repo, target, **options):
    """After a sync, what `why` knows of a file or its lines."""
    with users_history() as history:
        history.sync(str(repo.path))
        return history.why(Target.parse(target, str(repo.path)), **options).context


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def settle():
    """Wait for the syncs that hooks started."""
    eventually(lambda: not waiting_notes())
    with Store.open() as store, store.lock("waiting"), store.lock("sync"):
        pass


def send_syncs_away(store):
    """Take the place of the one sync that may wait, so that those which hooks start end at once.

    It is never given back, since such a sync may get this far after its test has ended.
    """
    _places_taken.append(store.lock("waiting").acquire())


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
