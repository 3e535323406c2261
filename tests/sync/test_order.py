"""What a question is most likely to be about can be asked before a long first sync has ended."""

import os

import pytest

from cursor_chat_history.cli.startup import BACKGROUND_SYNC
from cursor_chat_history.linker import History
from cursor_chat_history.linker.sync import lock, run
from support.claude_chats import ClaudeChat, after
from support.code import CART, ROUNDED, rounding_chat
from support.cursor_chats import chat, put, user
from support.store_files import sql
from support.syncing import eventually, settle, sync


class StoppedError(Exception):
    pass


def in_order_of_reading(store):
    return [name for (name,) in sql(store, "SELECT conversation_id FROM conversations ORDER BY key")]


def test_the_current_project_is_read_first_and_then_the_newest(store, repo, home):
    places = {"old here": repo.path, "old": home, "new here": repo.path, "new": home}
    for day, (name, folder) in enumerate(places.items()):
        put(chat(name, [user(name)], folder, lastUpdatedAt=after(days=day).timestamp() * 1000))
        file = ClaudeChat(folder, session=name).prompt(name).file
        os.utime(file, (after(days=day).timestamp(),) * 2)
    sync(store, repo)
    wanted = ["new here", "old here", "new", "old"]
    assert in_order_of_reading(store) == [*wanted, *(f"claude-code:{name}" for name in wanted)]


def test_each_sources_first_conversations_are_linked_before_the_rest_are_read(store, repo, home, monkeypatch):
    monkeypatch.setattr(run, "_LONG_SCAN", 10)
    monkeypatch.setattr(run, "_READ_EARLY", 2)
    for n in range(20):
        put(chat(f"chat-{n}", [user(f"Elsewhere {n}")], home))
    repo.commit("Begin", {"cart.py": CART}, at=after(days=-1))
    rounding = rounding_chat(repo.path)
    commit = repo.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))

    def stop_in_the_long_part(step, done, total):
        if "Cursor" in step and total > 2:
            raise StoppedError

    with History(store.path) as history:
        with pytest.raises(StoppedError):
            history.sync(str(repo.path), stop_in_the_long_part)
        (found,) = history.why_commit(commit, str(repo.path)).conversations
        assert found.link.conversation_id == rounding.id
        assert len(in_order_of_reading(store)) < 6
        history.sync(str(repo.path))
    assert len(in_order_of_reading(store)) == 21


def test_a_sync_that_a_server_hands_over_still_begins_with_its_project(store, repo, home, monkeypatch):
    monkeypatch.setattr(lock, "PATIENCE_SECONDS", 0)
    for n in range(3):
        put(chat(f"here-{n}", [user("Here")], repo.path, lastUpdatedAt=1000 - n))
        put(chat(f"elsewhere-{n}", [user("Elsewhere")], home, lastUpdatedAt=2000 - n))
    with History(store.path) as history:
        assert not history.refresh_briefly(str(repo.path), BACKGROUND_SYNC).is_complete
        eventually(lambda: len(in_order_of_reading(store)) == 6)
        settle()
    assert in_order_of_reading(store)[:3] == ["here-0", "here-1", "here-2"]
