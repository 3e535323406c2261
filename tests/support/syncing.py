"""Syncing in the test's own process, and asking about the result."""

import time

from cursor_chat_history.cli.wiring import users_history
from cursor_chat_history.linker import Target
from cursor_chat_history.store import Store
from cursor_chat_history.store.hook_inbox import waiting_notes

_locks_taken = []


def sync(store, repo=None):
    with users_history(store.path) as history:
        return history.sync(str(repo.path) if repo else None)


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
    _locks_taken.append(store.lock("waiting").acquire())
