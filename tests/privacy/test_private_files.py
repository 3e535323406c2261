"""A private passage in a file, when the agent's record of an edit or a command lacks the tags."""

import pytest

from support import cursor_chats as cursor
from support.claude_chats import ClaudeChat, after
from support.hooking import cursor_edit, fire
from support.program import run, run_json
from support.store_files import files_holding, sql
from support.syncing import linked, sync

OLD = "dana_salary = zanzibar_monthly(4000)"
NEW = "dana_salary = zanzibar_yearly(90000)"
PUBLIC = "office_hours = weekdays(9, 17)"
NOTES = f"# Notes\n{PUBLIC}\n<private>\n{NEW}\n</private>\n"

EDITS = {
    "Cursor's hook": lambda repo, old, new: fire(cursor_edit(repo.path, "notes.md", old, new)),
    "Cursor's database": lambda repo, old, new: cursor.put(
        cursor.chat("c1", [cursor.user("Raise it"), cursor.replace("notes.md", old, new)], repo.path)
    ),
    "Claude Code": lambda repo, old, new: (
        ClaudeChat(repo.path, "c1").prompt("Raise it").edit("notes.md", old, new)
    ),
}


def holders(store):
    sync(store)
    return files_holding("zanzibar", store.path.parent)


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
@pytest.mark.parametrize(
    ("old", "new"),
    [(OLD, NEW), ("zanzibar_monthly", "zanzibar_yearly"), (OLD, "zanzibar = replaced_since()"), (OLD, "")],
    ids=["a line", "a part of one", "one that was replaced since", "a removal"],
)
def test_an_edit_inside_the_passage_is_not_stored(store, repo, edit, old, new):
    repo.write("notes.md", NOTES)
    edit(repo, old, new)
    assert holders(store) == []
    assert run_json("show", "c1")["conversation"]["editCount"] == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_an_edit_outside_it_is_stored_and_a_hidden_line_still_links(store, repo, encoding):
    (repo.path / "notes.md").write_text(NOTES, encoding, newline="\r\n")
    chat = ClaudeChat(repo.path, "c1").prompt("Change it").edit("notes.md", "", PUBLIC)
    other = ClaudeChat(repo.path).prompt("Raise it").edit("notes.md", "", NEW)
    commit = repo.commit("Notes", at=after(hours=1))
    assert sorted(linked(store, repo, commit)) == sorted([(chat.id, "lines"), (other.id, "lines")])
    assert (PUBLIC in run("show", "c1", "--json").stdout, holders(store)) == (True, [])


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("grep _ notes.md", f"{PUBLIC}\n{NEW}"),
        ("head -4 notes.md", NOTES.removesuffix("</private>\n")),
        ("grep -rn _ .", f"./notes.md:2:{PUBLIC}\n./notes.md:4:{NEW}"),
        ("cd docs && grep -rn _ ..", f"../notes.md:2:{PUBLIC}\n../notes.md:4:{NEW}"),
        ("cat *.md | grep _", f"{PUBLIC}\n{NEW}"),
        ("grep -rh _ .", f"{PUBLIC}\n{NEW}"),
        ("find . -name '*.md' | xargs grep -h _", f"{PUBLIC}\n{NEW}"),
        ("grep -o 'z.*y' notes.md; sed -n 2p notes.md", f"zanzibar_yearly\n{PUBLIC}"),
        ("git diff", f"+++ b/notes.md\n@@ -1 +2 @@ {OLD}\n {PUBLIC}\n-{OLD}\n+{NEW}"),
        (f"sed -i '3a {NEW}' notes.md && echo '{PUBLIC}'", PUBLIC),
        ("git diff -U0", f"+++ b/notes.md\n@@ -1 +2 @@\n+{PUBLIC}\n+{NEW}"),
    ],
)
def test_its_lines_are_hidden_in_what_a_command_printed(store, repo, command, output):
    repo.write("notes.md", NOTES)
    (repo.path / "docs").mkdir()
    ClaudeChat(repo.path, "c1").prompt("Look").shell(command, output)
    assert (holders(store), PUBLIC in run("show", "c1", "--json").stdout) == ([], True)


def test_an_upgrade_hides_them_in_a_chat_whose_source_is_gone(store, repo):
    chat = ClaudeChat(repo.path).prompt("Look").shell("grep dana notes.md", NEW).edit("notes.md", "", NEW)
    assert holders(store) != []
    chat.file.unlink()
    repo.write("notes.md", NOTES)
    sql(store, "UPDATE rule_versions SET version = 3 WHERE name = 'redaction'")
    assert holders(store) == []
    assert sql(store, "SELECT id & 255 FROM messages WHERE saw_private") == [(2,), (3,)]


def test_a_timeline_names_only_files_once_the_agent_has_read_one(store, repo):
    repo.commit("Start", {"lib/a.py": "x", "notes.md": NOTES}, at=after(days=-1))
    chat = ClaudeChat(repo.path).prompt("Go").read("notes.md").make("lib/a.py", "salary = yearly()")
    chat.finish("Added the zanzibar salary.")
    run("claudemd", "generate", cwd=repo.path)
    timeline = (repo.path / "lib/CLAUDE.md").read_text()
    assert ("a.py" in timeline, "zanzibar" in timeline) == (True, False)
