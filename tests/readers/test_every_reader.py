"""What all readers must do alike."""

import json
import os
import random
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from cursor_chat_history.linker import History
from cursor_chat_history.readers import READERS
from cursor_chat_history.store import (
    Search,
    list_conversations,
    read_conversation,
    record_link,
    search_conversations,
)
from cursor_chat_history.store.paths import log_path
from support.agent_histories import NEW, OLD, PROMPT, REPLY, WRITERS
from support.claude_chats import after
from support.reading import read_all
from support.store_files import assert_sound
from support.syncing import linked, sync

every_reader = pytest.mark.parametrize("reader", READERS, ids=lambda reader: reader.name)
IN_TEXT_FILES = [
    r
    for r in READERS
    if r.name not in ("cursor-editor", "cursor-chat-tabs", "cursor-cli", "opencode", "kilo")
]


@every_reader
def test_an_agent_that_is_not_installed_is_no_problem(reader):
    found, report = read_all(reader)
    assert (found, report.problems) == ({}, [])
    assert reader.locations()


@every_reader
def test_the_same_story_reads_the_same_from_every_agent(reader, repo):
    conversation_id, _ = WRITERS[reader.name](repo.path, "one")
    found, report = read_all(reader)
    messages = found[conversation_id].messages
    assert [(m.role, m.text) for m in messages if m.role != "tool" and not m.undone] == [
        ("user", PROMPT),
        ("assistant", REPLY),
    ]
    assert [(e.path, list(e.added)) for m in messages for e in m.edits] == [
        (f"{repo.path.as_posix()}/src/cart.py", [NEW])
    ]
    assert [m.text for m in messages if m.tool_kind == "shell"] == ["make test"]
    assert found[conversation_id].workspace == repo.path.as_posix()
    assert (report.problems, report.skipped) == ([], {})


@every_reader
def test_every_agent_is_searched_linked_and_observed_and_read_only_once(reader, repo, store):
    repo.commit("Start", {"src/cart.py": f"{OLD}\n"}, at=after(days=-1))
    conversation_id, _ = WRITERS[reader.name](repo.path, "one")
    commit = repo.commit("Round", {"src/cart.py": f"{NEW}\n"}, at=after(hours=1))
    assert sync(store).observations_saved == 1
    assert linked(store, repo, commit) == [(conversation_id, "lines")]
    assert [c.conversation_id for c in search_conversations(store, Search("cafe")).conversations] == [
        conversation_id
    ]
    assert sync(store).problems == []


def test_three_agents_in_one_repository_each_get_their_own_commit(repo, store):
    repo.commit("Start", {"src/cart.py": f"{OLD}\n"}, at=after(days=-1))
    expected = {}
    for hour, agent in enumerate(("cursor-editor", "codex", "gemini-cli"), start=1):
        line = f"total = rounded_by_{agent.replace('-', '_')}(items)"
        conversation_id, _ = WRITERS[agent](repo.path, f"chat{hour}", line)
        expected[repo.commit(agent, {"src/cart.py": f"{line}\n"}, at=after(hours=hour))] = conversation_id
    assert {commit: [name for name, _ in linked(store, repo, commit)] for commit in expected} == {
        commit: [name] for commit, name in expected.items()
    }


@pytest.mark.parametrize("reader", IN_TEXT_FILES, ids=lambda reader: reader.name)
def test_a_bom_crlf_blank_lines_and_an_unfinished_last_line_change_nothing(reader, repo):
    conversation_id, path = WRITERS[reader.name](repo.path, "one")
    clean = read_all(reader)[0][conversation_id].messages
    unfinished = b'{"type": "use' if path.suffix == ".jsonl" else b""
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n") + unfinished)
    found, report = read_all(reader)
    assert found[conversation_id].messages == clean
    assert (report.problems, report.skipped) == ([], {})


def damaged(value, rng):
    """The value with one part, at any depth, replaced by something of another type."""
    if isinstance(value, str) and value.startswith("{") and rng.random() < 0.7:
        return json.dumps(damaged(json.loads(value), rng))
    if isinstance(value, dict | list) and value and rng.random() < 0.85:
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = damaged(value[key], rng)
        return value
    return rng.choice([None, -1, 1e30, True, "", "\ud83d\0", "../..", [], [None], [[]], {}, {"type": []}])


def damaged_text(text, rng):
    return (
        text[: rng.randrange(len(text))]
        if rng.random() < 0.15
        else json.dumps(damaged(json.loads(text), rng))
    )


def damage(path, name, rng):
    if path.suffix == ".jsonl":
        lines = path.read_text().splitlines()
        lines[n] = damaged_text(lines[n := rng.randrange(len(lines))], rng)
        path.write_text("\n".join(lines) + "\n")
    elif path.suffix == ".json":
        path.write_text(damaged_text(path.read_text(), rng))
    else:
        with closing(sqlite3.connect(path)) as database, database:
            cells = [
                (table, column, row[0], row[index + 1])
                for (table,) in database.execute(
                    "SELECT name FROM sqlite_master WHERE type = 'table'"
                ).fetchall()
                for row in database.execute(f"SELECT rowid, * FROM {table}").fetchall()
                for index, (_, column, *_) in enumerate(database.execute(f"PRAGMA table_info({table})"))
                if column in ("value", "data")
                and row[index + 1][:1] in ("{", b"{")
                and (name in str(row) or name in str(path))
            ]
            table, column, rowid, text = rng.choice(cells)
            database.execute(
                f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (damaged_text(text, rng), rowid)
            )


@every_reader
def test_damaged_records_never_crash_a_reader_or_cost_another_conversation(reader, repo, store, home):
    rng = random.Random(reader.name)
    for n in range(int(os.environ.get("DAMAGED_CHATS", 40))):
        damage(WRITERS[reader.name](repo.path, f"bad{n}x")[1], f"bad{n}x", rng)
    whole = [WRITERS[reader.name](repo.path, name)[0] for name in ("a-whole", "z-whole")]
    sync(store)
    assert not Path(log_path()).exists(), Path(log_path()).read_text()
    assert [read_conversation(store, name).conversation.edit_count for name in whole] == [1, 1]
    assert_sound(store)


def test_an_improved_reader_reads_again_and_keeps_archived_chats_and_manual_links(repo, store):
    reader = next(reader for reader in READERS if reader.name == "claude-code")
    (kept, _), (archived, file) = (
        WRITERS["claude-code"](repo.path, name, f"{name} = 1") for name in ("kept", "archived")
    )
    commit = repo.commit("Unrelated", {"notes.txt": "x"}, at=after(hours=1))
    sync(store)
    record_link(store, archived, commit)
    file.unlink()

    def titled(files, report):
        for entry in reader.jobs(files, report):
            yield replace(entry, load=lambda report, entry=entry: replace(entry.load(report), title="Better"))

    with History(readers=[replace(reader, version=reader.version + 1, jobs=titled)]) as history:
        history.sync()
    found = {c.conversation_id: (c.title, c.source_missing) for c in list_conversations(store).conversations}
    assert found == {kept: ("Better", None), archived: ("Rounded each total", True)}
    assert linked(store, repo, commit) == [(archived, "manual")]
