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
