"""Syncing in the test's own process, and looking at the result."""

import time

from cursor_chat_history.cli.wiring import checkout_of, make_sync
from cursor_chat_history.hooks.capture import inbox
from cursor_chat_history.hooks.sync.on_demand import record_commit
from cursor_chat_history.store import Store, commit_conversations


def sync(store, repo=None):
    return make_sync(store).run(checkout_of(str(repo.path)) if repo else None)


def links(store, repo, commit):
    """After a sync, the commit's links, strongest first."""
    sync(store, repo)
    full = record_commit(make_sync(store), commit, checkout_of(str(repo.path)))
    return [item.link for item in commit_conversations(store, full).conversations]


def linked(store, repo, commit):
    return [(link.conversation_id, link.evidence.kind) for link in links(store, repo, commit)]


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def settle():
    """Wait for the syncs that hooks started."""
    eventually(lambda: not inbox.notes())
    with Store.open() as store, store.lock("waiting"), store.lock("sync"):
        pass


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
            uncertain, message_numbers FROM links {chat} = conversation_key JOIN commits
            ON commits.key = commit_key""",
        "observations": f"""conversation_id, time, type, observations.title
            FROM observations {chat} = conversation_key""",
    }
    with store.reading() as transaction:
        return {
            name: sorted(transaction.rows(f"SELECT {query}"), key=repr) for name, query in queries.items()
        }


def assert_sound(store):
    with store.writing() as transaction:
        assert transaction.column("PRAGMA integrity_check") == ["ok"]
        assert transaction.rows("PRAGMA foreign_key_check") == []
        for index in ("message_search", "conversation_search"):
            transaction.run(f"INSERT INTO {index} ({index}, rank) VALUES ('integrity-check', 1)")


def files_holding(word, folder):
    return [file for file in folder.rglob("*") if file.is_file() and word.encode() in file.read_bytes()]
