"""A store that is deleted, restored from a backup or recovered."""

import json
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from cursor_chat_history.linker import History
from cursor_chat_history.store import list_conversations
from cursor_chat_history.store.hook_inbox import waiting_notes
from cursor_chat_history.store.paths import store_path
from cursor_chat_history.store.repair.recover import recover
from support.claude_chats import ClaudeChat
from support.hooking import cursor_edit, fire, posix_only
from support.program import call_tools, run, run_json
from support.released_store import put_released_store
from support.store_files import contents, files_holding

pytestmark = posix_only


def ids():
    return sorted(c["conversationId"] for c in run_json("list", "-n", 100)["conversations"])


def spoil(*tables):
    with closing(sqlite3.connect(store_path())) as database:
        size = database.execute("PRAGMA page_size").fetchone()[0]
        pages = [
            page
            for name, page in database.execute("SELECT tbl_name, rootpage FROM sqlite_master")
            if name in tables
        ]
    with open(store_path(), "r+b") as file:
        for page in pages:
            file.seek((page - 1) * size)
            file.write(b"\xff" * size)


def recovery():
    done = run("doctor", "--recover", "--json", check=False)
    return next(f for f in json.loads(done.stdout)["findings"] if f["subject"] == "Recovery")


@pytest.mark.parametrize("way", ["deleted", "moved over", "copied over"])
def test_a_running_server_answers_from_the_file_that_is_there_now(home, tmp_path, way):
    run("sync")
    shutil.copy(store_path(), tmp_path / "empty.sqlite")
    chat = ClaudeChat(home).prompt("The zanzibar bid").finish("Done.")

    def replace_store():
        chat.file.unlink()
        if way == "deleted":
            shutil.rmtree(Path(store_path()).parent)
        else:
            (os.replace if way == "moved over" else shutil.copy)(tmp_path / "empty.sqlite", store_path())
        fire(cursor_edit(home, "a.py", "", "hooked = 1"))

    before, now = call_tools(("list_conversations", {}), replace_store, ("list_conversations", {}))
    assert [c["conversationId"] for c in before["conversations"]] == [chat.id]
    assert [c["conversationId"] for c in now["conversations"]] == ids() == ["c1"]


def test_a_sync_whose_store_is_deleted_under_it_fills_the_new_one(store, repo):
    ClaudeChat(repo.path).prompt("Go").make("a.py", "first = 1").finish("Done.")
    deleted = []

    def delete_once(*_):
        if not deleted:
            deleted.append(True)
            for file in store.path.parent.glob("links.sqlite*"):
                file.unlink()
            fire(cursor_edit(repo.path, "b.py", "", "hooked = 1"))

    with History() as history:
        history.sync(progress=delete_once)
    assert (len(contents(store)["edits"]), waiting_notes(), deleted) == (2, [], [True])
    assert list_conversations(store).total_found == len(ids()) == 2


def test_a_backup_from_before_a_forget_does_not_bring_the_conversation_back(home, tmp_path):
    chat = ClaudeChat(home).prompt("The zanzibar bid")
    run("sync")
    shutil.copy(store_path(), tmp_path / "backup")
    run("forget", chat.id, "--yes")
    os.replace(tmp_path / "backup", store_path())
    assert (ids(), files_holding("anzibar", Path(store_path()).parent)) == ([], [])


@pytest.mark.parametrize("damage", ["its list", "everything"])
def test_recovery_brings_back_nothing_that_was_forgotten_or_excluded(home, repo, damage):
    kept, forgotten = (ClaudeChat(home).prompt(word) for word in ("Kept", "Forgotten"))
    ClaudeChat(repo.path).prompt("Excluded")
    run("forget", forgotten.id, "--yes")
    run("exclude", repo.path, "--yes")
    if damage == "everything":
        Path(store_path()).write_bytes(b"\xff" * 100_000)
    else:
        spoil("exclusions", "kept_out")
    assert recovery()["status"] == ("broken" if damage == "everything" else "ok")
    assert ids() == [kept.id]


def test_recovery_says_when_messages_were_lost(home):
    ClaudeChat(home).prompt("Kept")
    run("sync")
    spoil("messages")
    assert (recovery()["status"], run_json("search", "kept")["totalFound"]) == ("warning", 1)


@pytest.mark.parametrize("table", ["link_removals", "publishing_settings", "recall_settings", "consumers"])
def test_recovery_says_when_the_users_choices_were_lost(home, table):
    ClaudeChat(home).prompt("Kept")
    run("sync")
    spoil(table)
    found = recovery()
    assert found["status"] == "warning"
    assert f"damaged tables: {table}" in found["details"]


def test_recovery_keeps_rows_that_begin_with_a_path(home):
    ClaudeChat(home).prompt("Kept")
    run("sync")
    with closing(sqlite3.connect(store_path())) as database, database:
        database.execute("INSERT INTO meaning_settings VALUES ('/models/small', 'stamp')")
    spoil("message_search_data")
    recover(Path(store_path()))
    with closing(sqlite3.connect(store_path())) as database:
        assert database.execute("SELECT * FROM meaning_settings").fetchall() == [("/models/small", "stamp")]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_store_in_a_folder_whose_name_is_not_utf8_is_recovered(home, monkeypatch):
    monkeypatch.setenv("CURSOR_LINKS_DB_PATH", str(home / os.fsdecode(b"caf\xe9") / "links.sqlite"))
    ClaudeChat(home).prompt("Kept")
    run("sync")
    spoil("message_search_data")
    assert recover(Path(store_path())).conversations == 1


def test_a_damaged_store_of_the_last_release_is_recovered_in_its_own_format():
    expected = put_released_store("0.3.0")
    spoil("message_search_data")
    assert recovery()["status"] == "ok"
    assert set(ids()) == set(expected["conversations"])


def test_recovery_refuses_when_nothing_says_any_more_what_was_forgotten():
    put_released_store("0.3.0")
    spoil("exclusions")
    found = recovery()
    assert (found["status"], "forgotten" in found["summary"]) == ("broken", True)
    assert run("list", check=False).returncode == 1
