import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from cursor_chat_history.store import Search, Store, search_conversations
from cursor_chat_history.store.paths import store_path
from support.killing import sync_killed_after
from support.released_store import RELEASES, answers, put_released_store
from support.store_files import assert_sound, files_holding
from support.syncing import sync


def known_then(now, then):
    """Today's answer without the fields that were added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: known_then(value, then[name]) for name, value in now.items() if name in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(known_then, now, then))
    return now


@pytest.mark.parametrize(
    "version", sorted(p.name.removesuffix(".json.gz") for p in RELEASES.glob("*.json.gz"))
)
def test_a_released_store_opens_whole_and_outlives_its_sources(version):
    expected = put_released_store(version)
    with Store.open() as store:
        assert known_then(answers(store), expected) == expected
        sync(store)
        for name, linked in expected["commits"].items():  # a first prompt gives way to the main work
            if "title" not in expected["conversations"][name]["conversation"]:
                del linked["results"][0]["conversation"]["title"]
        assert known_then(answers(store), expected) == expected
        assert_sound(store)


def test_a_title_that_was_cut_from_a_commit_goes_when_new_rules_find_a_secret_in_that():
    put_released_store("0.6.0")
    secret = "whsec_" + "/".join(["Qx7mZp2w", "Lk9vRt4nBs6y", "Hd3jCf8aWe"])
    with closing(sqlite3.connect(store_path())) as database, database:
        database.execute("UPDATE commits SET message = ?", (f"Sign with {secret}",))
        database.execute("UPDATE conversations SET work_title = ?", (f"Sign with {secret[:18]}…",))
    Store.open().close()
    assert files_holding("Qx7mZp2w", Path(store_path()).parent) == []


def add_what_the_old_rules_missed(messages=1):
    """To a conversation whose source is gone, in the tables of 0.3.0."""
    with closing(sqlite3.connect(store_path())) as database, database:
        database.execute("PRAGMA secure_delete = OFF")
        database.execute(
            """INSERT INTO conversations (key, conversation_id, bare_id, agent, created_at, updated_at,
                message_count, first_message, searchable_text)
            VALUES (99, 'old', 'old', 'cursor', 1, 1, ?, 'ENV DB_PASSWORD qqsecretone', 'qqsecretone')""",
            (messages,),
        )
        texts = [
            "ENV DB_PASSWORD qqsecretone",
            *(f"Walrus {n}" for n in range(messages)),
            "qqsecrettwo " * 3000,
        ]
        database.executemany(
            "INSERT INTO messages VALUES (?, 0, 'user', 1, 0, NULL, NULL, 0, NULL, ?, NULL, NULL)",
            [((99 << 24) + number, text) for number, text in enumerate(texts, start=1)],
        )
        database.execute("DELETE FROM messages WHERE text LIKE 'qqsecrettwo%'")  # it stays in free pages
        database.execute("INSERT INTO files (key, location, name, placed) VALUES (99, '/w/.env', '.env', 1)")
        database.execute(
            "INSERT INTO edits VALUES (NULL, 99, NULL, 99, 1, 0, 'update', 'HOST=qqsecretthree', '')"
        )
        database.execute(
            """INSERT INTO observations
            VALUES (99, 99, 1, '2026-03-02 09:00', 'change', 'Set the password to qqsecretfour', 1)"""
        )
        for index in ("message_search", "conversation_search"):
            database.execute(f"INSERT INTO {index} ({index}) VALUES ('rebuild')")


def test_upgrading_redacts_again_what_is_archived_and_what_lies_in_free_pages(home):
    put_released_store("0.3.0")
    add_what_the_old_rules_missed()
    assert files_holding("qqsecrettwo", home)
    (context := home / ".cursor-chat-history/context/conversations/old.md").parent.mkdir(parents=True)
    context.write_text("qqsecretone")
    with Store.open() as store:
        assert files_holding("qqsecret", store.path.parent) == []
        assert search_conversations(store, Search("walrus")).total_found == 1
        sync(store)
        assert files_holding("qqsecret", home) == []
        assert_sound(store)


def test_an_upgrade_that_is_killed_at_any_point_loses_nothing(home):
    def put_old_store():
        shutil.rmtree(Path(store_path()).parent, ignore_errors=True)
        put_released_store("0.3.0")
        add_what_the_old_rules_missed(3000)

    def upgraded():
        with Store.open() as store:
            sync(store)
            assert_sound(store)
            return answers(store), files_holding("qqsecret", home)

    put_old_store()
    whole = sync_killed_after(None)
    expected = upgraded()
    assert expected[1] == []
    for step in range(12):
        put_old_store()
        sync_killed_after(whole * step / 12)
        assert upgraded() == expected
