"""With many chats in Cursor, a question looks only at those that are likely to have changed."""

import json
import sqlite3
import time
from contextlib import closing

import pytest

from cursor_chat_history.linker import History, SyncListener
from cursor_chat_history.readers import READERS, Report
from cursor_chat_history.readers.locations import cursor_editor_databases
from support.cursor_chats import chat, put, reply, user
from support.store_files import sql
from support.workers import keep_out_workers

CHATS = 210
OPENING = [user("Why retry?"), reply("To survive a timeout.")]
(READER,) = [reader for reader in READERS if reader.name == "cursor-editor"]


class Background(SyncListener):
    started = 0

    def sync_in_background(self):
        self.started += 1


@pytest.fixture
def background():
    return Background()


@pytest.fixture
def history(store, home, background, monkeypatch):
    keep_out_workers(monkeypatch)  # workers take longer to start than to read
    rows = {}
    for n in range(CHATS):
        rows |= chat(f"chat-{n}", OPENING, home, minute=n, name=f"Chat {n}")
    put(rows)
    with History(store.path, background) as opened:
        opened.sync()
        yield opened


def in_cursor(statement, *values):
    with closing(sqlite3.connect(cursor_editor_databases()[0])) as database, database:
        database.execute(statement, values)


def rewrite_in_place(key, path, value):
    in_cursor(
        "UPDATE cursorDiskKV SET value = json_set(value, ?, json(?)) WHERE key = ?",
        path,
        json.dumps(value),
        key,
    )


def texts(history, chat_id):
    history.refresh()
    return [message.text for message in history.read(chat_id).messages]


def listed_after(bookmark):
    return READER.listing(sorted(READER.files(Report())), bookmark, Report())


def test_only_the_chats_with_new_rows_or_the_last_ones_are_listed(history, home):
    bookmark = listed_after(None).bookmark
    put({"telemetry": "1", **chat("chat-7", [*OPENING, user("More")], home, minute=7)})
    glance = listed_after(bookmark)
    listed = {job.conversation_id: job.fingerprint for job in glance.jobs}
    assert (set(listed), glance.is_full_scan) == ({f"chat-{n}" for n in (7, 206, 207, 208, 209)}, False)
    assert listed.items() <= {job.conversation_id: job.fingerprint for job in listed_after(None).jobs}.items()


@pytest.mark.parametrize("look", ["refresh", "sync"])
def test_an_old_chat_that_goes_on_is_followed_through_changes_in_place(history, store, look):
    put({"bubbleId:chat-3:b2": reply("Half")})
    getattr(history, look)()  # the chat's list of bubbles trails behind
    rewrite_in_place("composerData:chat-3", "$.fullConversationHeadersOnly[#]", {"bubbleId": "b2", "type": 2})
    assert texts(history, "chat-3")[-1] == "Half"
    rewrite_in_place("bubbleId:chat-3:b2", "$.text", "Half, and the rest")
    assert texts(history, "chat-3")[-1] == "Half, and the rest"
    assert sql(store, "SELECT count(*) FROM conversations WHERE source_missing") == [(0,)]


@pytest.mark.parametrize("deleted_rows", [3, 250])
def test_a_chat_is_found_when_it_takes_the_numbers_of_deleted_rows(history, home, deleted_rows):
    in_cursor("DELETE FROM cursorDiskKV WHERE rowid > ?", 3 * CHATS - deleted_rows)
    put(chat("new", [user("In their place")], home))
    assert texts(history, "new") == ["In their place"]


def test_a_chat_is_found_after_the_rows_were_numbered_anew(history, home):
    in_cursor("DELETE FROM cursorDiskKV WHERE key LIKE '%chat-1%'")
    put(chat("new", [user("Before the vacuum")], home))
    in_cursor("VACUUM")
    assert texts(history, "new") == ["Before the vacuum"]


def test_a_subagent_that_goes_on_is_read_with_its_parent_and_its_siblings(history, home):
    put(chat("listed", [reply("First helper")], minute=300))
    put(chat("pointing", [reply("Second helper")], minute=301, subagentInfo={"parentComposerId": "chat-5"}))
    rewrite_in_place("composerData:chat-5", "$.subagentComposerIds", ["listed"])
    history.sync()
    put(chat("listed", [reply("First helper"), reply("Goes on")], minute=300))
    assert texts(history, "chat-5")[2:] == ["First helper", "Goes on", "Second helper"]
    assert len(history.ids()) == CHATS


def test_a_new_title_for_an_old_chat_waits_for_a_full_scan(history, store, background):
    rewrite_in_place("composerData:chat-9", "$.name", "Renamed")
    history.refresh()
    assert (history.outline("chat-9").title, background.started) == ("Chat 9", 0)

    sql(store, "UPDATE sources SET glancing_since = ?", int(time.time() - 3600) * 1000)
    put({"telemetry": "1"})
    history.refresh()
    assert background.started == 1
    history.sync_for_hooks()
    assert history.outline("chat-9").title == "Renamed"


def test_the_sync_command_looks_at_every_chat(history, store):
    in_cursor("DELETE FROM cursorDiskKV WHERE key = 'composerData:chat-8'")
    history.refresh()
    history.sync()
    assert sql(store, "SELECT conversation_id FROM conversations WHERE source_missing") == [("chat-8",)]


def test_a_forgotten_chat_that_is_no_longer_excluded_is_read_for_the_next_question(history):
    history.forget("chat-4")
    history.remove_exclusion("conversation", "chat-4")
    assert texts(history, "chat-4") == ["Why retry?", "To survive a timeout."]
