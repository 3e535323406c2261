"""What Cursor's command line was recorded to send, replayed through the hooks that `setup` installs."""

import json
import re
import shlex

import pytest

from support.code import CART
from support.hooking import cursor_edit, cursor_event, fire, posix_only
from support.program import run, run_json
from support.recalling import BEGAN, REASON, enable, explained_rounding
from support.store_files import sql
from support.syncing import eventually, send_syncs_away, settle, sync

pytestmark = posix_only

SETTINGS = "retry_delay = 30\nmost_items = 95\npage_size = 30\n"


@pytest.fixture
def send(repo, home):
    """Gives a function that runs the installed hooks which match an event, and joins their answers."""
    (home / ".cursor").mkdir()
    repo.commit("Begin", {"cart.py": CART, "settings.py": SETTINGS}, at=BEGAN)
    run("setup", "--no-claudemd", cwd=repo.path)

    def replay(payload):
        entries = json.loads((home / ".cursor/hooks.json").read_text())["hooks"][payload["hook_event_name"]]
        return "".join(
            fire(payload, script=shlex.split(entry["command"])[0])
            for entry in entries
            if re.search(entry.get("matcher", ""), payload.get("tool_name", ""))
        )

    return replay


def stored_edits(store):
    return sql(store, "SELECT removed, added FROM edits ORDER BY key")


def test_the_end_of_a_session_in_print_mode_starts_a_sync(send, repo, store):
    send(cursor_edit(repo.path, "note.txt", "", "hi\n"))
    assert send(cursor_event("sessionEnd", repo.path, reason="completed")) == "{}\n"
    assert eventually(lambda: stored_edits(store)) == [("", "hi")]
    settle()


def test_closing_a_chat_in_which_nothing_was_said_leaves_no_conversation(send, repo, store):
    send_syncs_away(store)
    send(cursor_event("sessionEnd", repo.path, reason="window_close"))
    sync(store, repo)
    assert sql(store, "SELECT key FROM conversations") == []


@pytest.mark.parametrize("is_committed", [False, True])
def test_why_finds_the_writer_of_a_part_of_a_line(send, repo, store, is_committed):
    send_syncs_away(store)
    repo.write("settings.py", SETTINGS.replace("30", "95", 1))
    send(cursor_edit(repo.path, "settings.py", "30", "95"))
    if is_committed:
        repo.commit("Wait longer")
    answers = [json.dumps(run_json("why", f"settings.py:{n}", cwd=repo.path)["lines"]) for n in (1, 2)]
    assert ['"c1"' in answer for answer in answers] == [True, False]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("old", "new", "line"),
    [("3", "9", "retry_delay = 90"), ("", "0", "retry_delay = 300"), ("retry_", "", "delay = 30")],
)
def test_a_part_is_widened_to_its_own_line_and_not_to_one_typed_since(
    send, repo, store, line_end, old, new, line
):
    send(cursor_edit(repo.path, "settings.py", old, new))
    text = SETTINGS.replace("retry_delay = 30", line) + "typed_by_hand = 90\n"
    repo.write("settings.py", text.replace("\n", line_end))
    sync(store, repo)
    assert stored_edits(store) == [("retry_delay = 30", line)]


def test_a_part_that_fits_two_changed_lines_is_given_neither(send, repo, store):
    repo.write("settings.py", SETTINGS.replace("30", "45"))
    send(cursor_edit(repo.path, "settings.py", "30", "45"))
    sync(store, repo)
    assert stored_edits(store) == [("30", "45")]


def test_the_read_that_an_edit_fires_spends_no_recall_note(send, repo, store):
    send_syncs_away(store)
    explained_rounding(repo)
    enable(repo)

    def used(tool, call):
        given = {"file_path": str(repo.path / "cart.py")}
        return send(
            cursor_event("postToolUse", repo.path, tool_name=tool, tool_input=given, tool_use_id=call)
        )

    def edit(call):
        used("Read", call)
        assert used("Write", call) == "{}\n"

    edit("first\nedit")
    assert REASON in used("Read", "first read")
    edit("second edit")
    assert used("Read", "second read") == "{}\n"
