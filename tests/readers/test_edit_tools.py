"""The less usual ways in which Cursor, Cline, Roo Code and Antigravity record an edit."""

import json

import pytest

from cursor_chat_history.readers import Report
from cursor_chat_history.store import read_conversation
from support import short_histories as agent
from support.agent_histories import (
    antigravity_call,
    antigravity_prompt,
    antigravity_result,
    antigravity_steps,
)
from support.cursor_chats import chat, put, replace, tool, user
from support.reading import read_all
from support.short_histories import cursor_cli_call, edits, row
from support.syncing import sync

REVIEW = "codeBlockPartialInlineDiffFates:c:1"


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("MultiStrReplace", {"edits": [{"new_string": "x"}, {"new_string": "y"}]}, ("update", ["x", "y"])),
        ("EditFile", {"old_string": "a", "new_string": "x"}, ("update", ["x"])),
        ("WriteFile", {"contents": "x"}, ("create", ["x"])),
        ("WriteFile", {"content": "x"}, ("create", ["x"])),
        ("DeleteFile", {}, ("delete", [])),
    ],
)
def test_cursors_tools_under_another_editor(name, arguments, expected):
    records = cursor_cli_call(name, {"file_path": "a.py", **arguments}, "Done")
    assert edits(agent.cursor_cli(*records, folder="acp-sessions")) == [("/w/a.py", *expected)]


def lost_edit(path="/w/a.py", before="composer.content.aa", **fields):
    """An edit whose saved files Cursor has since deleted."""
    result = {"beforeContentId": before, "afterContentId": "composer.content.bb"}
    return tool("edit_file_v2", {"relativeWorkspacePath": path}, result, **fields)


def written(line, path="/w/a.py"):
    return "StrReplace", {"path": path, "old_string": "old", "new_string": line}


def added(messages):
    return [lines for _, _, lines in edits(messages)]


def test_lost_edits_get_their_lines_from_the_transcript_and_a_failed_one_does_not():
    agent.cursor_transcript("Go", written("wrong"), written("other", "/w/b.py"), written("right"))
    messages = agent.cursor_editor(user("Go"), lost_edit(status="error"), lost_edit("/w/b.py"), lost_edit())
    assert edits(messages) == [("/w/b.py", "update", ["other"]), ("/w/a.py", "update", ["right"])]


def test_only_a_turn_that_matches_the_transcripts_gets_its_lines():
    agent.cursor_transcript("One", written("first"), written("second"), "Two", written("third"))
    assert added(agent.cursor_editor(user("One"), lost_edit(), user("Two"), lost_edit())) == [[], ["third"]]


def test_a_transcript_that_comes_later_gives_the_stored_edit_its_lines(store):
    put(chat("c", [user("Go"), lost_edit()], "/w"))
    sync(store)
    agent.cursor_transcript("Go", written("right"))
    put({"anything": "else"}, "ItemTable")
    sync(store)
    assert [edit.added for m in read_conversation(store, "c").messages for edit in m.edits or ()] == [
        ["right"]
    ]


@pytest.mark.parametrize(("before", "action"), [("", "create"), ("composer.content.aa", "update")])
def test_a_precomputed_diff_may_create_its_file(before, action):
    details = {"precomputedDiff": {"lines": [{"type": "added", "content": "x"}]}}
    assert edits(agent.cursor_editor(lost_edit(before=before, additionalData=details))) == [
        ("/w/a.py", action, ["x"])
    ]


def rejecting(*lines):
    return {
        REVIEW: {
            "fates": [{"fate": "accepted", "addedLines": ["kept"]}, {"fate": "rejected", "addedLines": lines}]
        }
    }


def test_a_rejected_hunk_leaves_the_edits_that_made_it():
    bubbles = [
        replace("a.py", "", "kept\nfirst"),
        replace("a.py", "", "second"),
        replace("b.py", "", "first"),
    ]
    messages = agent.cursor_editor(*bubbles, rows=rejecting("first", "second"))
    assert [(added([message]), message.failed) for message in messages] == [
        ([["kept"]], False),
        ([], True),
        ([["first"]], False),
    ]


def test_a_rejected_hunk_that_was_then_written_again_stays_in_the_second_edit():
    bubbles = [replace("a.py", "", "kept\nagain"), replace("a.py", "", "again")]
    assert added(agent.cursor_editor(*bubbles, rows=rejecting("again"))) == [["kept"], ["again"]]


def test_a_rejected_hunk_that_could_be_in_either_of_two_files_changes_neither():
    bubbles = [replace("a.py", "", "import os"), replace("b.py", "", "import os")]
    assert added(agent.cursor_editor(*bubbles, rows=rejecting("import os"))) == [["import os"]] * 2


def test_a_chat_is_read_again_when_a_hunk_is_rejected():
    def fingerprints():
        reader = agent.BY_NAME["cursor-editor"]
        return [job.fingerprint for job in reader.jobs(list(reader.files(Report())), Report())]

    put(chat("c", [replace("a.py", "", "kept\nunwanted")], "/w"))
    before = fingerprints()
    put(rejecting("unwanted"))
    assert fingerprints() != before


def answered(name, arguments, result):
    return [
        {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": name, "input": arguments}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": result}]},
    ]


PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n+x\n*** Delete File: b.py\n*** End Patch"


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ('{"path":"a.py","operation":"modified"}', [("/w/a.py", "update", ["x"]), ("/w/b.py", "delete", [])]),
        ("Changes were rejected by the user.", []),
    ],
)
def test_roos_patch_of_two_files_on_a_remote_host(home, result, expected):
    messages = agent.task(
        row("ask", "tool", {"tool": "appliedDiff", "path": "a.py", "diff": "@@ -0,0 +1 @@\n+x"}),
        row("ask", "tool", {"tool": "appliedDiff", "path": "b.py", "diff": "File will be deleted: b.py"}),
        history=answered("apply_patch", {"patch": PATCH}, result),
        user_folder=home / ".cursor-server/data/User",
    )
    assert edits(messages) == expected


def test_clines_edit_that_names_its_file_by_an_absolute_path():
    messages = agent.task(
        row("ask", "tool", {"tool": "newFileCreated", "path": "a.py", "content": "x"}),
        history=answered("write_to_file", {"absolutePath": "/w/a.py"}, "The content was successfully saved."),
        agent="cline",
    )
    assert edits(messages) == [("/w/a.py", "create", ["x"])]


def test_antigravitys_results_are_matched_to_calls_by_their_index():
    calls = [
        {"name": "write_to_file", "args": {"TargetFile": f"/w/{name}", "CodeContent": name}}
        for name in "abcd"
    ]
    response = {"type": "PLANNER_RESPONSE", "tool_calls": calls}
    steps = [response, None, antigravity_result(), antigravity_prompt("Stop"), antigravity_result()]
    assert edits(agent.antigravity(*steps)) == [("/w/b", "create", ["b"])]


def test_a_step_of_antigravitys_with_a_damaged_index_is_counted_and_replaces_no_other():
    antigravity_steps("c", [antigravity_prompt("One"), antigravity_prompt("Two") | {"step_index": "1"}])
    found, report = read_all(agent.BY_NAME["antigravity"])
    assert (agent.said(found["antigravity:c"].messages), report.skipped.total()) == ([("user", "One")], 1)


def test_antigravitys_commands_keep_their_output_and_their_failure():
    messages = agent.antigravity(
        antigravity_call("run_command", CommandLine="git commit", Cwd="/w"),
        antigravity_result(
            "\n\t\tThe command completed successfully.\n\t\tOutput:\n\t\t[main 1a2b3c4] Fix\n"
        ),
        antigravity_call("run_command", CommandLine="make", Cwd="/w"),
        antigravity_result("\n\t\tThe command failed with exit code: 2\n\t\tOutput:\n\t\tNo rule\n"),
    )
    assert [(m.output, m.failed) for m in messages] == [("[main 1a2b3c4] Fix", False), ("No rule", True)]


def test_a_value_that_antigravitys_short_transcript_cut_leaves_an_edit_without_lines():
    messages = agent.antigravity(
        antigravity_call("write_to_file", TargetFile=json.dumps("/w/a.py"), CodeContent=json.dumps("x\ny")),
        antigravity_result(),
        antigravity_call(
            "write_to_file", TargetFile=json.dumps("/w/b.py"), CodeContent='"x\n<truncated 9 bytes>'
        ),
        antigravity_result(),
        file="transcript.jsonl",
    )
    assert added(messages) == [["x", "y"], []]


def test_geminis_command_output_is_unwrapped_and_has_no_text_of_hooks():
    output = "<untrusted_context>\nOutput: [main 1a2b3c4] Fix\n</untrusted_context>"
    output += "\n\n<hook_context>Ours</hook_context>"
    (message,) = agent.gemini(agent.gemini_call("run_shell_command", {"command": "git commit"}, output))
    assert message.output == "[main 1a2b3c4] Fix"
