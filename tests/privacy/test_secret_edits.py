"""Edits and commands keep no secret, and their lines are still attributed."""

import pytest

from cursor_chat_history.readers.formats.edits import edit_from_diff, edit_from_texts, edits_from_patch
from cursor_chat_history.store import Message, Transcript, read_conversation, record
from cursor_chat_history.store.redaction.files import shows_secret_file
from support.claude_chats import ClaudeChat, after
from support.hooking import cursor_edit, fire
from support.program import run
from support.store_files import files_holding
from support.syncing import linked, sync

PEM = "-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----".format
KEYS = [f"qq{age}kEyIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIB" for age in ("old", "new")]
NOTES = "# Notes\n<private>\n{}\n</private>\nEnd".format


def leaks(store):
    return files_holding("qqold", store.path.parent) + files_holding("qqnew", store.path.parent)


@pytest.mark.parametrize(
    "edit",
    [
        edit_from_texts("/w/a.txt", PEM(KEYS[0]), PEM(KEYS[1])),
        edit_from_texts("/w/a.md", NOTES("Ask qqold"), NOTES("Ask qqnew")),
        edit_from_texts("/w/a.js", "const apiKey =\n  'qqold9Zk2';", "const apiKey =\n  'qqnew9Zk2';"),
        edit_from_diff("/w/a.md", "@@ -1 +1 @@\n <private>\n-Ask qqold\n+Ask qqnew\n More"),
        edit_from_diff("/w/a.md", "@@ -1 +1 @@\n-Ask qqold\n+Ask qqnew\n </private>"),
        *edits_from_patch(
            "*** Update File: a.yml\n - name: API_TOKEN\n-  value: qqold77\n+  value: qqnew77", "/w"
        ),
    ],
    ids=["key", "private", "value below", "only the opening", "only the closing", "patch"],
)
def test_a_line_is_judged_by_the_unchanged_lines_around_it(store, edit):
    record(store, Transcript("c", "mine", [Message("tool", edit.path, edits=[edit])]))
    assert (read_conversation(store, "c").conversation.edit_count, leaks(store)) == (1, [])


def test_a_change_deep_inside_a_private_passage_is_judged_by_the_whole_file(store, home):
    filler = [f"Line {n}" for n in range(9)]
    original = NOTES("\n".join([*filler, "Ask qqold", *filler]))
    hunk = {"oldStart": 11, "lines": [" Line 8", "-Ask qqold", "+Ask qqnew", " Line 0"]}
    arguments = {"file_path": str(home / "a.md"), "old_string": "qqold", "new_string": "qqnew"}
    result = {"originalFile": original, "structuredPatch": [hunk]}
    chat = ClaudeChat(home).prompt("Go").tool("Edit", arguments, toolUseResult=result)
    sync(store)
    assert (read_conversation(store, chat.id).messages[1].edits[0].added, leaks(store)) == (["[private]"], [])


@pytest.mark.parametrize(
    "name",
    [
        *(".env", "api/.env.production", "prod.env", "tls/server.key", "id_ed25519", ".aws/credentials"),
        *(".npmrc", ".ENV", "Prod.PEM", "Credentials.json", "ID_RSA"),
    ],
)
def test_no_text_of_a_secret_file_is_kept_however_it_is_written_or_shown(store, repo, name):
    chat = ClaudeChat(repo.path).prompt("Go").write(name, "HOST=qqnew").edit(name, "HOST=qqold", "HOST=qqnew")
    chat.tool("Edit", {"file_path": str(repo.path / name)}, "Not found: HOST=qqold", failed=True)
    chat.shell(f"cat {name}", "HOST=qqold").shell(f"cd . && grep HOST '{name}' | sort", "HOST=qqold")
    chat.shell(f"cat > {name} <<'EOF'\nHOST=qqnew\nEOF").shell(f"cat <<EOF >> {name}\nHOST=qqnew\nEOF")
    chat.shell(f'echo "HOST=qqnew" >> {name}').shell(f"sed -i 's/qqold/qqnew/' {name}")
    chat.shell("grep -r HOST .", f"./{name}:HOST=qqold").shell(
        "git diff", f"+++ b/{name}\n@@ -1 +1 @@\n+HOST=qqnew"
    )
    fire(cursor_edit(repo.path, name, "HOST=qqold", "HOST=qqnew"))
    sync(store)
    assert leaks(store) == []


@pytest.mark.parametrize(
    "command",
    [
        "./note <private>qqnew</private> b",
        "cat <PRIVATE>qqnew.txt qqold.txt</PRIVATE>",
        "mysql -u root -pqqnew7UZID9x",
        "sshpass -p qqnew7WOAM9x ssh host",
    ],
)
def test_a_command_is_kept_without_its_private_words_or_its_password(store, repo, command):
    chat = ClaudeChat(repo.path).prompt("Go").shell(command, "ok")
    sync(store)
    assert len(read_conversation(store, chat.id).messages) == 2
    assert leaks(store) == []


def test_a_field_that_is_named_like_a_secret_file_is_none():
    assert not shows_secret_file("grep -rn cmd.Env . && grep entry.Key main.go")


def test_examples_and_commands_that_only_name_such_a_file_are_kept(store, home):
    chat = ClaudeChat(home).prompt("Go").write(".env.example", "HOST=localhost")
    chat.shell("source .env && make test", "12 passed").shell("grep -r process.env src", "src/a.js: found")
    sync(store)
    _, example, tests, search = read_conversation(store, chat.id).messages
    assert (example.edits[0].added, tests.output, search.output) == (
        ["HOST=localhost"],
        "12 passed",
        "src/a.js: found",
    )


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("settings.py", 'DB_PASSWORD = "qqnew-swordfish"\n', 1),
        (".env", "HOST=qqnew.example.com\nREGION=qqnew-north\n", 2),
        ("notes.md", NOTES("Ask qqnew about the merger"), 3),
        ("key.txt", PEM(KEYS[1]), 2),
    ],
)
def test_a_redacted_line_is_still_linked_and_answered(store, repo, name, text, line):
    chat = ClaudeChat(repo.path).prompt("Set it up").make(name, text).finish("Done.")
    assert "This conversation wrote" in run("why", f"{name}:{line}", cwd=repo.path).stdout
    assert linked(store, repo, repo.commit("Set up", at=after(hours=1))) == [(chat.id, "lines")]
    assert "This conversation wrote" in run("why", f"{name}:{line}", cwd=repo.path).stdout
    assert leaks(store) == []


def test_somebody_elses_secret_on_the_same_line_is_not_the_conversations(store, repo):
    ClaudeChat(repo.path).prompt("Go").write("settings.py", 'DB_PASSWORD = "qqold-swordfish"\n')
    commit = repo.commit("By hand", {"settings.py": 'DB_PASSWORD = "qqnew-swordfish"\n'}, at=after(hours=1))
    assert linked(store, repo, commit) == []


@pytest.mark.parametrize(
    ("command", "is_hidden"),
    [
        ("git log -p -- .env", True),
        ("git log --oneline -- '.env*'", False),
        ("git diff --name-only .env", False),
    ],
)
def test_git_prints_a_secret_file_only_when_it_prints_its_lines(command, is_hidden):
    assert shows_secret_file(command) == is_hidden
