import json
import shutil
import sqlite3
from contextlib import closing

import pytest
import zstandard

from cursor_chat_history.readers import READERS, Report
from support import agent_histories
from support.agent_histories import MS, WRITERS, codex_rollout, save, vscode_window
from support.reading import read_all
from support.syncing import sync

BY_NAME = {reader.name: reader for reader in READERS}
PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-x = 1\n+x = 2\n*** End Patch"
SUCCESS = "Success. Updated the following files:\nM a.py"


def read(name):
    return read_all(BY_NAME[name])[0]


def edits(transcript):
    return [(edit.path, list(edit.added)) for message in transcript.messages for edit in message.edits]


def said(text, kind="user_message", **fields):
    return "event_msg", {"type": kind, "message": text, **fields}


def item(kind, **fields):
    return "response_item", {"type": kind, "call_id": "c", **fields}


def called(name, **arguments):
    return item("function_call", name=name, arguments=json.dumps(arguments))


@pytest.mark.parametrize(
    "call",
    [
        item("custom_tool_call", name="apply_patch", input=PATCH),
        called("apply_patch", patch=PATCH),
        called("shell", command=["apply_patch", PATCH]),
        called("shell", command=["bash", "-lc", f"apply_patch <<'EOF'\n{PATCH}\nEOF"]),
        called("exec_command", cmd=f"cd app && apply_patch <<'EOF'\n{PATCH}\nEOF", workdir="/w"),
    ],
)
def test_codex_patches_in_every_form_count_only_when_they_applied(call):
    codex_rollout("good", "/w/app", [call, item("function_call_output", output=SUCCESS)])
    codex_rollout(
        "bad", "/w/app", [call, item("function_call_output", output="apply_patch verification failed")]
    )
    assert (edits(read("codex")["codex:good"]), edits(read("codex")["codex:bad"])) == (
        [("/w/app/a.py", ["x = 2"])],
        [],
    )


@pytest.mark.parametrize(
    "call",
    [item("custom_tool_call", name="exec", input="tools.apply_patch(p)"), called("apply_patch", input=PATCH)],
)
def test_a_codex_patch_told_by_a_call_and_by_an_event_counts_once(call):
    changes = {"/w/app/a.py": {"type": "update", "unified_diff": "@@\n-x = 1\n+x = 2\n"}}
    event = (
        "event_msg",
        {"type": "patch_apply_end", "call_id": "another", "success": True, "changes": changes},
    )
    codex_rollout("t", "/w/app", [call, event, item("custom_tool_call_output", output=SUCCESS)])
    assert edits(read("codex")["codex:t"]) == [("/w/app/a.py", ["x = 2"])]


def test_a_long_codex_command_gets_the_output_that_comes_later():
    first = item("function_call_output", output="Process running with session ID 7\nOutput:\nlinting\n")
    last = item("function_call_output", output="Process exited with code 0\nOutput:\n[main 1a2b3c4] Fix")
    codex_rollout(
        "t",
        "/w",
        [called("exec_command", cmd="git commit"), first, called("write_stdin", session_id=7), last],
    )
    assert [m.output for m in read("codex")["codex:t"].messages] == ["linting\n[main 1a2b3c4] Fix"]


def test_codex_model_items_are_used_only_when_there_are_no_events():
    items = [
        item("message", role="user", content=[{"text": text}]) for text in ("<environment_context>", "Hello")
    ]
    codex_rollout("old", "/w", items)
    codex_rollout("new", "/w", [*items, said("Hello")])
    assert [[m.text for m in transcript.messages] for transcript in read("codex").values()] == [
        ["Hello"],
        ["Hello"],
    ]


def test_a_codex_fork_drops_its_parents_turns_and_a_rollback_undoes_its_own():
    replayed = [said("", "task_started", turn_id="first"), said("The parent's")]
    own = [
        said("", "task_started", turn_id="second"),
        said("Kept"),
        said("Withdrawn"),
        said("", "thread_rolled_back", num_turns=1),
    ]
    codex_rollout("parent", "/w", replayed)
    codex_rollout(
        "fork",
        "/w/fork",
        [("session_meta", {"id": "parent", "cwd": "/w"}), *replayed, *own],
        forked_from_id="parent",
    )
    fork = read("codex")["codex:fork"]
    assert fork.workspace == "/w/fork"
    assert [(m.text, m.undone) for m in fork.messages] == [("Kept", False), ("Withdrawn", True)]


def test_an_archived_compressed_codex_subagent_belongs_to_its_parent(home):
    codex_rollout("parent", "/w", [said("Delegate")])
    source = {"subagent": {"thread_spawn": {"parent_thread_id": "parent"}}}
    plain = codex_rollout("child", "/w", [said("Count the words")], "archived_sessions", source=source)
    plain.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(plain.read_bytes()))
    plain.unlink()
    save(home / ".codex/session_index.jsonl", [{"id": "parent", "thread_name": "Counting"}])
    (found,) = read("codex").values()
    assert (found.title, [(m.role, m.subagent) for m in found.messages]) == (
        "Counting",
        [("user", None), ("notice", "child")],
    )


def test_a_copilot_edit_that_the_user_undid_does_not_count(home):
    uri = {"scheme": "file", "path": "/w/a.py"}
    first = {
        "message": {"text": "Edit"},
        "response": [{"kind": "textEditGroup", "uri": uri, "edits": [[{"text": "x"}]]}],
    }
    second = {"message": {"text": "No"}, "editedFileEvents": [{"uri": uri, "eventKind": 2}]}
    save(vscode_window(home) / "chatSessions/s.json", {"requests": [first, second]})
    assert edits(read("copilot-vscode")["copilot:s"]) == []


def test_a_surprise_in_an_opencode_part_costs_only_that_field(home):
    state = {"status": "completed", "input": {"command": "ls"}, "output": "a.py", "metadata": None, "time": 7}
    parts = [
        {"type": "tool", "tool": "bash", "state": state},
        None,
        {"type": "text", "text": "Done", "url": []},
    ]
    messages = [({"role": "assistant", "path": "odd", "modelID": "model"}, parts)]
    agent_histories.opencode_database("opencode", {"id": "s", "directory": "/w"}, messages)
    found, report = read_all(BY_NAME["opencode"])
    said = [(message.text, message.output) for message in found["opencode:s"].messages]
    assert (said, found["opencode:s"].model) == ([("ls", "a.py"), ("Done", "")], "model")
    assert report.skipped == {"record of an unknown shape": 1}


def test_a_resumed_gemini_document_is_read_once_from_its_log(home):
    name, log = agent_histories.gemini_cli(home, "g")
    save(
        log.with_name("older.json"),
        {"sessionId": "g", "messages": [{"id": "1", "type": "user", "content": "Old"}]},
    )
    assert [(key, found.messages[0].text) for key, found in read("gemini-cli").items()] == [
        (name, agent_histories.PROMPT)
    ]


def test_an_upgraded_opencode_database_is_read_from_its_new_tables_alone(home):
    name, path = WRITERS["opencode"](home, "s")
    state = {
        "status": "completed",
        "input": {"path": "/w/a.py", "oldString": "a", "newString": "b"},
        "content": [{"text": "ok"}],
    }
    rows = [
        ("user", {"text": "Newer"}),
        ("synthetic", {"text": "x"}),
        ("assistant", {"content": [{"type": "tool", "name": "edit", "state": state}]}),
    ]
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            """CREATE TABLE session_v2 AS SELECT *
            FROM session; CREATE TABLE session_message (session_id, type, seq, data)"""
        )
        for n, (kind, data) in enumerate(rows):
            database.execute(
                "INSERT INTO session_message VALUES ('s', ?, ?, ?)",
                (kind, n, json.dumps(data | {"time": {"created": MS}})),
            )
    found = read("opencode")[name]
    assert ([m.text for m in found.messages], edits(found)) == (["Newer", "/w/a.py"], [("/w/a.py", ["b"])])


@pytest.mark.parametrize(
    ("reader", "folder", "variable", "value"),
    [
        ("codex", ".codex", "CODEX_HOME", "moved/.codex"),
        ("copilot-cli", ".copilot", "COPILOT_HOME", "moved/.copilot"),
        ("cline", ".cline", "CLINE_DIR", "moved/.cline"),
        ("gemini-cli", ".gemini", "GEMINI_CLI_HOME", "moved"),
        ("opencode", ".local", "XDG_DATA_HOME", "moved/.local/share"),
        ("cursor-cli", ".cursor", "CURSOR_CONFIG_DIR", "moved/.cursor"),
    ],
)
def test_each_agents_own_variable_moves_its_history(home, monkeypatch, reader, folder, variable, value):
    name, _ = WRITERS[reader](home, "one")
    (home / "moved").mkdir()
    (home / folder).rename(home / "moved" / folder)
    monkeypatch.setenv(variable, str(home / value))
    assert list(read(reader)) == [name]


@pytest.mark.parametrize(
    ("reader", "folder", "variable", "value"),
    [
        ("copilot-cli", ".copilot", "COPILOT_HOME", "work/.copilot"),
        ("cline", ".cline", "CLINE_DIR", "work/.cline"),
        ("cline", ".cline", "CLINE_DATA_DIR", "work/.cline/data"),
        ("cline", ".cline", "CLINE_SESSION_DATA_DIR", "work/.cline/data/sessions"),
        ("gemini-cli", ".gemini", "GEMINI_CLI_HOME", "work"),
        ("cursor-cli", ".cursor", "CURSOR_CONFIG_DIR", "work/.cursor"),
        ("cursor-transcripts", ".cursor", "CURSOR_DATA_DIR", "work/.cursor"),
    ],
)
def test_two_accounts_are_both_read_whichever_is_set(
    store, home, monkeypatch, reader, folder, variable, value
):
    at_work, _ = WRITERS[reader](home, "one")
    (home / "work").mkdir()
    (home / folder).rename(home / "work" / folder)
    at_home, _ = WRITERS[reader](home, "two")
    monkeypatch.setenv(variable, str(home / value))
    assert set(read(reader)) == {at_work, at_home}
    sync(store)
    monkeypatch.delenv(variable)
    assert set(read(reader)) == {at_work, at_home}


def test_of_a_task_that_two_editors_have_the_newer_copy_is_read(home):
    name, rows = WRITERS["roo-tasks"](home, "one")
    shutil.copytree(rows.parents[4], home / ".vscode-server/data/User")
    (newer,) = (home / ".vscode-server").rglob(rows.name)
    newer.write_text(json.dumps([{"type": "say", "say": "text", "text": "Newer"}]))
    reader = BY_NAME["roo-tasks"]
    (job,) = reader.jobs(sorted(reader.files(Report())), Report())
    assert (job.conversation_id, job.run().transcript.messages[0].text) == (name, "Newer")
