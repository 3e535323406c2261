"""What is kept only to be shown is redacted like the rest: context, arguments, and edits that failed."""

from pathlib import Path

import pytest

from support.claude_chats import ClaudeChat
from support.program import run
from support.store_files import files_holding, sql

SECRET = "Tr0ub4dor-and-3-horses"
PRIVATE = "the launch moves to Zanzibar"


def assert_not_kept(word, chat):
    chat.prompt("That is all.")
    assert "That is all." in run("export", "--format", "json").stdout
    chat.file.unlink()
    assert files_holding(word, Path.home()) == []


@pytest.mark.parametrize("failed", [False, True])
@pytest.mark.parametrize(
    ("name", "context"),
    [
        ("settings.py", f'DB_PASSWORD = "{SECRET}"'),
        (".env", f"ANYTHING={SECRET}"),
        ("notes.md", f"<private>\n{SECRET}\n</private>"),
        ("notes.md", f"{SECRET}\n</private>"),
    ],
)
def test_a_secret_beside_an_edit_is_not_kept_as_its_context(repo, name, context, failed):
    chat = ClaudeChat(repo.path).prompt("Wait longer.")
    chat.edit(name, f"{context}\nwait = 1", f"{context}\nwait = 2", failed)
    assert_not_kept(SECRET, chat)


@pytest.mark.parametrize("failed", [False, True])
def test_context_that_only_the_file_shows_to_be_private_is_not_kept(repo, failed):
    repo.write("notes.md", f"# Notes\n<private>\none\n{PRIVATE}\nin June\ntwo\n</private>\n")
    chat = (
        ClaudeChat(repo.path)
        .prompt("Later.")
        .edit("notes.md", f"{PRIVATE}\nin May", f"{PRIVATE}\nin June", failed)
    )
    assert_not_kept(PRIVATE, chat)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("mcp__api__request", {"url": "/orders", "headers": {"api_key": SECRET}}),
        ("mcp__playwright__browser_type", {"ref": "e12", "text": SECRET}),
        ("CallMcpTool", {"toolName": "fillForm", "arguments": {"fields": [SECRET]}}),
        (
            "mcp__github__create_or_update_file",
            {"repo": "shop", "path": "app/.env", "content": f"A={SECRET}"},
        ),
        ("mcp__db__run", {"args": ["--password", SECRET]}),
        ("Task", {"description": "Plan", "prompt": f"Mind that <private>{SECRET}</private>."}),
    ],
)
def test_a_secret_among_a_tools_arguments_is_not_kept(repo, tool, arguments):
    assert_not_kept(SECRET, ClaudeChat(repo.path).prompt("Go on.").tool(tool, arguments))


def test_better_rules_reach_stored_hunks_and_arguments(repo, store):
    chat = ClaudeChat(repo.path).prompt("Go on.").edit("a.py", "plain\nwait = 1", "plain\nwait = 2")
    chat.edit("a.py", "plain\nwait = 1", "plain\nwait = 3", failed=True).tool(
        "Grep", {"pattern": "a", "x": "plain"}
    )
    run("sync")
    chat.file.unlink()
    missed = f'password = "{SECRET}"'
    sql(store, "UPDATE edits SET hunks = replace(hunks, 'plain', ?)", missed)
    sql(store, "UPDATE messages SET arguments = replace(arguments, 'plain', ?)", missed)
    sql(store, "UPDATE rule_versions SET version = 1 WHERE name = 'redaction'")
    exported = run("export", "--format", "json").stdout
    assert SECRET not in exported
    assert exported.count("[redacted]") == 3


POD = f"env:\n- name: DB_PASSWORD\n  value: {SECRET}\na: 1\nb: 2\nreplicas: 1\n"


@pytest.mark.parametrize("witness", ["the record", "the disk"])
def test_context_is_hidden_when_the_name_of_its_secret_stands_above_the_hunk(repo, witness):
    lines = [f"   value: {SECRET}", " a: 1", " b: 2", "-replicas: 1", "+replicas: 2"]
    result = {"structuredPatch": [{"oldStart": 3, "newStart": 3, "lines": lines}]}
    if witness == "the record":
        result["originalFile"] = POD
    else:
        repo.write("pod.yaml", POD)
    change = {"file_path": f"{repo.path}/pod.yaml", "old_string": "replicas: 1", "new_string": "replicas: 2"}
    assert_not_kept(SECRET, ClaudeChat(repo.path).prompt("Scale.").tool("Edit", change, toolUseResult=result))


def test_the_short_last_line_of_a_key_is_not_kept_as_context(repo):
    context = "c2hvcnQ=\n-----END RSA PRIVATE KEY-----"
    assert_not_kept(
        "c2hvcnQ=", ClaudeChat(repo.path).prompt("Go on.").edit("a.py", f"{context}\na", f"{context}\nb")
    )


def test_a_refused_edit_keeps_neither_value_of_a_secret_that_only_its_file_shows(repo):
    repo.write("s.yaml", "kind: Secret\ndata:\n  db: b2xkdmFsdWU\n")
    change = {
        "file_path": f"{repo.path}/s.yaml",
        "old_string": "  db: b2xkdmFsdWU",
        "new_string": "  db: bmV3dmFsdWU",
    }
    assert_not_kept("dmFsdWU", ClaudeChat(repo.path).prompt("Rotate it.").refused("Edit", change))


def test_the_error_of_an_edit_does_not_quote_a_private_passage(repo):
    repo.write("notes.md", "# Notes\n<private>\nsomething else\n</private>\n")
    change = {"file_path": f"{repo.path}/notes.md", "old_string": PRIVATE, "new_string": "x"}
    error = f"String to replace not found in file.\nString: {PRIVATE}"
    assert_not_kept(PRIVATE, ClaudeChat(repo.path).prompt("Go on.").tool("Edit", change, error, failed=True))


@pytest.mark.parametrize(
    "command", [f"sed -i 's/{PRIVATE}/moved/' notes.md", f'perl -pi -e "s/moved/{PRIVATE}/" "notes.md"']
)
def test_a_command_that_rewrites_a_private_file_keeps_none_of_its_text(repo, command):
    repo.write("notes.md", "# Notes\n<private>\nmoved\n</private>\n")
    assert_not_kept(PRIVATE, ClaudeChat(repo.path).prompt("Go on.").shell(command))


def test_a_tag_left_open_in_the_reason_for_a_refusal_hides_the_rest(repo):
    chat = ClaudeChat(repo.path).prompt("Go on.").refused("Bash", {"command": "ls"}, f"no <private>{PRIVATE}")
    assert_not_kept(PRIVATE, chat)
