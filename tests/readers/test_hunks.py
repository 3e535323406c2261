"""An edit's hunks are true of its file, whichever form the agent's record has."""

import random

import pytest

from cursor_chat_history.readers.formats.edits import edit_from_diff, edit_from_texts, edits_from_patch
from cursor_chat_history.store.hunks import new_side, old_side
from support import cursor_chats
from support.claude_chats import ClaudeChat
from support.program import run, run_json
from support.store_files import sql


def hunks_shown(conversation_id):
    messages = run_json("show", conversation_id)["messages"]
    return [edit.get("hunks") for message in messages for edit in message.get("edits", ())]


@pytest.mark.parametrize("seed", range(30))
def test_applying_the_hunks_to_the_old_text_gives_the_new(seed):
    chance = random.Random(seed)
    before = [f"line {number}" for number in range(60)]
    after = list(before)
    for number in range(chance.randint(1, 5)):
        at = chance.randrange(len(after))
        taken = after[at : at + chance.randint(0, 3)]
        after[at : at + len(taken)] = chance.choice([[], [f"new {number}"], taken[::-1], [*taken, ""]])
    text = "\n" + "".join(f"{line}\n" for line in before)
    for hunk in edit_from_texts("/a.py", text[1:], "".join(f"{line}\n" for line in after)).hunks:
        old, new = ("\n" + "".join(f"{line}\n" for line in side(hunk)) for side in (old_side, new_side))
        assert old in text
        text = text.replace(old, new, 1)
    assert text.split("\n")[1:-1] == after


def test_the_headings_and_remarks_of_diffs_and_patches_are_no_code():
    first = "@@ def a():\n x\n\n-y\n+z\n"
    diff = f"--- a/a\n+++ b/a\n{first}@@ -9 +9 @@\n-q\n\\ No newline at end of file\n+r\n"
    patch = f"*** Begin Patch\n*** Update File: a\n{first}@@\n-q\n+r\n*** End of File\n*** End Patch"
    expected = [[" x", " ", "-y", "+z"], ["-q", "+r"]]
    assert edit_from_diff("/a", diff).hunks == expected
    assert edits_from_patch(patch, "/")[0].hunks == expected


def test_claude_codes_patch_gets_back_the_tabs_that_it_made_spaces_of(repo):
    result = {
        "originalFile": "func a() {\n\tstop(old)\n  spaced()\n}\n",
        "oldString": "old",
        "newString": "new",
        "structuredPatch": [
            {
                "oldStart": 1,
                "newStart": 1,
                "lines": [" func a() {", "-  stop(old)", "+  stop(new)", "   spaced()", " }"],
            }
        ],
    }
    change = {"file_path": f"{repo.path}/a.go", "old_string": "old", "new_string": "new"}
    chat = ClaudeChat(repo.path).prompt("Rename it.").tool("Edit", change, toolUseResult=result)
    assert hunks_shown(chat.id) == [[[" func a() {", "-\tstop(old)", "+\tstop(new)", "   spaced()", " }"]]]


def test_cursors_chunks_are_separate_hunks_without_their_padding(repo):
    chunks = [{"diffString": "  keep()\n- one()\n+ two()"}, {"diffString": "-     three()\n+     four()"}]
    edit = cursor_chats.tool(
        "search_replace", {"relativeWorkspacePath": f"{repo.path}/a.py"}, {"diff": {"chunks": chunks}}
    )
    cursor_chats.put(cursor_chats.chat("chunks", [cursor_chats.user("Count."), edit], repo.path))
    assert hunks_shown("chunks") == [[[" keep()", "-one()", "+two()"], ["-    three()", "+    four()"]]]


def test_a_hunk_that_was_rejected_in_cursor_is_not_in_the_diff(repo):
    between = [f"line {number}" for number in range(8)]
    old, new = (
        "\n".join([first, *between, last]) for first, last in (("a = 1", "z = 1"), ("a = 2", "z = 2"))
    )
    fates = [{"fate": "rejected", "removedLines": ["z = 1"], "addedLines": ["z = 2"]}]
    bubbles = [cursor_chats.user("Count."), cursor_chats.replace(repo.path / "a.py", old, new)]
    cursor_chats.put(
        cursor_chats.chat("some", bubbles, repo.path)
        | {"codeBlockPartialInlineDiffFates:some:1": {"fates": fates}}
    )
    assert hunks_shown("some") == [[["-a = 1", "+a = 2", " line 0", " line 1", " line 2"]]]


def test_a_store_from_before_hunks_gets_them_from_the_sources_and_keeps_its_edits(repo, store):
    chat = ClaudeChat(repo.path).prompt("Count.").edit("a.py", "keep()\none()", "keep()\ntwo()")
    chat.tool("Grep", {"pattern": "two", "glob": "*.py"})
    gone = ClaudeChat(repo.path).prompt("Count.").edit("b.py", "keep()\none()", "keep()\ntwo()")
    gone.refused("Bash", {"command": "git push"})
    run("sync")
    gone.file.unlink()
    edits = sql(store, "SELECT key, added, removed FROM edits")
    for table, column in (("edits", "hunks"), ("messages", "refused"), ("messages", "arguments")):
        sql(store, f"ALTER TABLE {table} DROP COLUMN {column}")
    sql(store, "DROP TABLE suspended_choices")
    sql(store, "PRAGMA user_version = 12")
    assert hunks_shown(chat.id) == [[[" keep()", "-one()", "+two()"]]]
    assert run_json("show", chat.id)["messages"][-1]["arguments"] == "glob: *.py"
    assert hunks_shown(gone.id) == [None]
    assert run_json("show", gone.id)["messages"][-1]["refused"]
    assert sql(store, "SELECT key, added, removed FROM edits") == edits


def test_hunks_arguments_and_refusals_survive_an_export_and_its_import(repo, tmp_path, monkeypatch):
    chat = ClaudeChat(repo.path).prompt("Count.").edit("a.py", "keep()\none()", "keep()\ntwo()")
    chat.refused("Grep", {"pattern": "two", "glob": "*.py"})
    shown = run_json("show", chat.id)["messages"]
    run("export", "-o", tmp_path / "new/folder/all.json")
    run("export", "-o", f"{tmp_path}/each/")
    assert len(list((tmp_path / "each").iterdir())) == 1
    chat.file.unlink()
    monkeypatch.setenv("CURSOR_LINKS_DB_PATH", str(tmp_path / "other.sqlite"))
    run("import", tmp_path / "new/folder/all.json", cwd=repo.path)
    assert run_json("show", chat.id)["messages"] == shown


def test_a_patch_with_no_file_beside_it_gets_tabs_if_the_call_had_them_and_loses_carriage_returns(repo):
    patch = [{"oldStart": 1, "lines": ["   keep()\r", "-    stop(old)\r", "+    stop(new)\r"]}]
    change = {"file_path": f"{repo.path}/a.go", "old_string": "\t\tstop(old)", "new_string": "\t\tstop(new)"}
    chat = (
        ClaudeChat(repo.path)
        .prompt("Rename it.")
        .tool("Edit", change, toolUseResult={"structuredPatch": patch})
    )
    assert hunks_shown(chat.id) == [[[" \tkeep()", "-\t\tstop(old)", "+\t\tstop(new)"]]]
