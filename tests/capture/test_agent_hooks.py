import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from cursor_chat_history.hooks.capture_hook import MAX_PAYLOAD_BYTES, start_detached
from cursor_chat_history.store import list_conversations, read_conversation
from cursor_chat_history.store.hook_inbox import waiting_notes
from cursor_chat_history.store.paths import MAX_LOG_BYTES, log_fault, log_path, store_path
from support import cursor_chats
from support.claude_chats import ClaudeChat
from support.code import NEW, OLD
from support.hooking import claude_edit, claude_event, cursor_edit, cursor_event, fire, posix_only
from support.program import PROGRAM, run, run_json
from support.samples import SAMPLES, needs_samples
from support.store_files import assert_sound, contents, files_holding, holding_write_lock
from support.syncing import eventually, settle, sync


def edits(store):
    sync(store)
    return [(chat, path, added) for chat, path, _, added, _ in contents(store)["edits"]]


def test_an_edit_is_recorded_in_its_nearest_repository_before_any_agent_has_saved_the_chat(store, repo):
    assert fire(cursor_edit(repo.path.parent, "shop/src/cart.py", OLD, NEW)) == "{}\n"
    assert fire(claude_edit(repo.path, "src/ship.py", "a", "b")) == ""
    assert edits(store) == [("c1", "src/cart.py", NEW), ("claude-code:s1", "src/ship.py", "b")]


def test_an_edit_delivered_twice_and_seen_again_in_the_agents_store_counts_once(store, repo):
    for _ in range(2):
        fire(claude_edit(repo.path, "cart.py", "item.price", "round(item.price, 2)"))
    assert len(edits(store)) == 1
    ClaudeChat(repo.path, "s1").prompt("Round").edit("cart.py", OLD, NEW)
    assert edits(store) == [("claude-code:s1", "cart.py", NEW)]
    fire(claude_edit(repo.path, "cart.py", OLD, NEW))
    assert len(edits(store)) == 1


def test_cursor_running_claude_codes_hook_too_gives_one_edit_credited_to_cursor(store, repo):
    edit = cursor_edit(repo.path, "cart.py", OLD, NEW, session_id="c1")
    fire(edit)
    fire(
        edit
        | {
            "hook_event_name": "postToolUse",
            "tool_name": "Write",
            "tool_input": {"file_path": edit["file_path"]},
        },
        "--agent",
        "claude-code",
    )
    fire(edit, "--agent", "claude-code")
    assert edits(store) == [("c1", "cart.py", NEW)]


def test_stop_brings_in_the_title_and_messages_with_no_further_command(store, repo):
    cursor_chats.put(cursor_chats.chat("c1", [cursor_chats.user("Round the totals")], name="Rounding"))
    fire(cursor_event("stop", repo.path))
    found = eventually(lambda: [c for c in list_conversations(store).conversations if c.title])
    assert [(c.title, c.message_count, c.project_name) for c in found] == [("Rounding", 1, "shop")]
    settle()


def test_a_turn_that_only_hooks_saw_is_not_observed_again_when_its_transcript_comes(store, repo):
    started = datetime.now(UTC).replace(microsecond=0) - timedelta(seconds=20)
    fire(claude_edit(repo.path, "lib/cart.py", OLD, NEW))
    fire(claude_event("Stop", repo.path, last_assistant_message="Fixed the rounding of totals."))
    settle()
    ClaudeChat(repo.path, "s1", started).prompt("Round").edit("lib/cart.py", OLD, NEW).finish(
        "Fixed the rounding of totals."
    )
    sync(store)
    assert [row[3] for row in contents(store)["observations"]] == ["Fixed the rounding of totals"]


def test_boms_japanese_under_a_western_code_page_and_windows_paths(store):
    payload = cursor_edit(Path("/"), "x", "", "合計 = 1") | {
        "file_path": "C:\\dev\\kiln\\資料.py",
        "workspace_roots": ["/c:/dev/kiln"],
    }
    fire(
        b"\xef\xbb\xbf" * 2 + json.dumps(payload, ensure_ascii=False).encode(),
        env={"PYTHONIOENCODING": "cp1252", "LC_ALL": "C"},
    )
    fire(cursor_edit(Path("/w"), "a.py", "a", "b", conversation="rootless", workspace_roots=[]))
    sync(store)
    assert [(e.path, e.added) for e in read_conversation(store, "c1").hooked_edits] == [
        ("資料.py", ["合計 = 1"])
    ]
    assert read_conversation(store, "rootless").conversation.edit_count == 1


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        (b"", "not valid JSON"),
        (b"\xff\xfe{", "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
        (b"[]", "not a JSON object"),
        (b" " * (MAX_PAYLOAD_BYTES + 9), "larger than"),
    ],
    ids=["empty", "garbage", "nested", "list", "huge"],
)
def test_a_bad_payload_or_flag_is_logged_and_exits_zero(payload, cause):
    assert fire(payload, "--unknown", "--event") == ""
    assert cause in Path(log_path()).read_text()


def test_a_payload_of_the_wrong_shape_is_dropped_and_holds_up_no_other(store, repo):
    for fields in (
        {"conversation_id": 7},
        {"conversation_id": ""},
        {"edits": "x", "file_path": "\ud83d\0", "workspace_roots": 3},
    ):
        fire(cursor_edit(repo.path, "bad.py", "a", "b") | fields)
    fire(cursor_edit(repo.path, "good.py", "a", "b \ud83d"))
    assert (edits(store), waiting_notes()) == ([("c1", "good.py", "b \ufffd")], [])


def test_a_prompt_is_let_through_and_not_kept(repo):
    assert json.loads(fire(cursor_event("beforeSubmitPrompt", repo.path, prompt="x"))) == {"continue": True}
    assert waiting_notes() == []


@needs_samples
def test_every_real_payload_is_accepted():
    for sample in (SAMPLES / "hook-payloads").iterdir():
        content = sample.read_bytes()
        for payload in content.splitlines() if sample.suffix == ".jsonl" else [content]:
            assert fire(payload) == ("{}\n" if sample.name.startswith("cursor") else "")
    settle()
    assert not Path(log_path()).exists()


def test_an_event_that_meets_a_locked_store_is_kept_and_applied_later(store, repo):
    with holding_write_lock(store), store.lock("sync"):
        fire(cursor_edit(repo.path, "cart.py", OLD, NEW))
        fire(cursor_event("stop", repo.path))
    eventually(lambda: contents(store)["edits"])
    settle()


def test_a_corrupt_store_fails_no_hook_and_shows_in_the_log_and_the_doctor(repo):
    run("sync")
    Path(store_path()).write_bytes(b"not a database " * 100)
    fire(cursor_edit(repo.path, "cart.py", OLD, NEW))
    fire(cursor_event("stop", repo.path))
    eventually(lambda: Path(log_path()).exists() and "corrupt" in Path(log_path()).read_text())
    done = run("doctor", check=False)
    assert (done.returncode, "corrupt" in done.stdout, "2 hook events kept" in done.stdout) == (1, True, True)
    assert "nothing could be saved" in run("doctor", "--recover", check=False).stdout
    assert run_json("show", "c1")["conversation"]["editCount"] == 1


def test_no_secret_or_address_from_a_payload_outlives_the_next_sync(store, repo, home):
    secret = "sk-" + "Zq9" * 10
    fire(cursor_edit(repo.path, ".env", "", f"KEY={secret}", user_email="someone@example.com"))
    fire(json.dumps(cursor_edit(repo.path, ".env", "", secret)).encode()[:-9])
    fire(claude_event("Stop", repo.path, last_assistant_message=f"Set it to {secret}"))
    settle()
    assert files_holding(secret, home) + files_holding("someone@", home) == []


def test_the_log_stays_under_its_cap_and_keeps_the_newest():
    for n in range(600):
        log_fault("testing", f"{n} {'x' * 900}")
    assert Path(log_path()).stat().st_size < MAX_LOG_BYTES + 1100
    assert "testing: 599 " in Path(log_path()).read_text()


def test_the_hook_imports_no_big_library_and_opens_no_store(repo):
    script = (
        "import sys; sys.modules.pop('sqlite3', None); "  # coverage may have loaded it at start-up
        "from cursor_chat_history.cli import main; main(); print(*sys.modules)"
    )
    payload = json.dumps(claude_edit(repo.path, "a.py", "a", "b"))
    modules = subprocess.check_output(
        [sys.executable, "-c", script, "link", "capture-hook"], input=payload, text=True
    ).split()
    assert {"typer", "sqlmodel", "git", "mcp", "sqlite3", "filelock", "msgspec", "rich"}.isdisjoint(modules)
    assert len(waiting_notes()) == 1


@posix_only
def test_a_detached_process_is_out_of_reach_of_signals_to_the_hosts_group():
    started = start_detached([sys.executable, "-c", "pass"])
    assert os.getpgid(started) == started
    assert os.waitpid(started, 0) == (started, 0)


def test_two_hundred_hooks_from_twenty_processes_during_a_sync_lose_no_edit(store, repo):
    talk = [cursor_chats.user("A question " * 50), cursor_chats.reply("An answer " * 200)] * 20
    cursor_chats.put(
        {key: row for n in range(200) for key, row in cursor_chats.chat(f"old{n}", talk, minute=n).items()}
    )
    with (
        subprocess.Popen([PROGRAM, "sync"], stdout=subprocess.DEVNULL) as running,
        ThreadPoolExecutor(20) as pool,
    ):
        eventually(lambda: list_conversations(store).total_found)
        list(
            pool.map(
                lambda n: fire(
                    cursor_edit(repo.path, f"f{n % 7}.py", "", f"line_{n} = 1", conversation=f"c{n % 20}")
                ),
                range(200),
            )
        )
    assert running.returncode == 0
    assert sorted(added for *_, added in edits(store)) == sorted(f"line_{n} = 1" for n in range(200))
    assert_sound(store)


def test_an_edit_reported_under_a_subagents_own_id_ends_up_with_its_parent(store, repo):
    fire(cursor_edit(repo.path, "cart.py", OLD, NEW, conversation="child"))
    assert edits(store) == [("child", "cart.py", NEW)]
    cursor_chats.put(
        cursor_chats.chat("parent", [cursor_chats.user("Delegate")], subagentComposerIds=["child"])
    )
    cursor_chats.put(cursor_chats.chat("child", [cursor_chats.replace(repo.path / "cart.py", OLD, NEW)]))
    assert (edits(store), len(contents(store)["conversations"])) == ([("parent", "cart.py", NEW)], 1)
    assert_sound(store)


def test_the_end_of_a_copilot_subagent_is_not_the_end_of_a_turn(repo):
    payload = {"sessionId": "child", "parentAgentId": "parent", "cwd": str(repo.path)}
    assert fire(payload, "--agent", "copilot", "--event", "agentStop") == ""
    assert waiting_notes() == []


def test_vs_code_running_claude_codes_hook_is_credited_to_copilot(store, repo):
    fire(claude_event("Stop", repo.path, transcript_path="/w/GitHub.copilot-chat/transcripts/s1.jsonl"))
    settle()
    assert [row[0] for row in contents(store)["conversations"]] == ["copilot:s1"]
