"""An agent is handed its own project's conversations, and is told how many lie elsewhere."""

import json

import pytest

from support.claude_chats import ClaudeChat, after
from support.code import rates
from support.program import call_tools, run
from support.repositories import Repo

ASKING = [
    ("list_conversations", {}),
    ("search_conversations", {"query": "bid"}),
    ("get_conversation_analytics", {"includeConversationDetails": True}),
    ("list_conversation_commits", {}),
    ("get_file_context", {"filePath": "src/acme.py"}),
]


@pytest.fixture
def client(repo, tmp_path, empty_store):
    ClaudeChat(repo.path, "own").prompt("Our own bid").make("src/cart.py", rates("cart"))
    client = Repo.create(tmp_path / "client")
    ClaudeChat(client.path, "theirs").prompt("The takeover bid").make("src/acme.py", rates("acme"))
    client.commit("Takeover", at=after(hours=1))
    return client


def mentions_it(reply):
    return "theirs" in json.dumps(reply) or "akeover" in json.dumps(reply)


def test_other_projects_are_counted_but_shown_only_when_asked_for(repo, client):
    widened = [(tool, arguments | {"allProjects": True}) for tool, arguments in ASKING]
    replies = call_tools(*ASKING, *widened, cwd=repo.path / "src")
    for reply in replies[: len(ASKING)]:
        assert (mentions_it(reply), reply["elsewhere"], "allProjects" in reply["notes"][-1]) == (
            False,
            1,
            True,
        )
    assert all(map(mentions_it, replies[len(ASKING) :]))
    assert [len(reply["conversations"]) for reply in replies[:3]] == [1, 1, 1]


def test_an_id_a_hash_or_a_project_that_is_named_still_answers_and_so_do_the_commands(repo, client):
    replies = call_tools(
        ("get_conversation", {"conversationId": "theirs", "summaryOnly": True}),
        ("list_conversation_commits", {"conversationId": "theirs"}),
        ("get_commit_conversations", {"commitHash": client.head}),
        *((tool, arguments | {"projectPath": str(client.path)}) for tool, arguments in ASKING),
        cwd=repo.path,
    )
    assert all(map(mentions_it, replies))
    assert "takeover" in run("list", cwd=repo.path).stdout


def test_the_project_may_come_from_the_editor_and_the_home_folder_is_none(repo, client, home, monkeypatch):
    assert mentions_it(call_tools(ASKING[0], cwd=home))
    monkeypatch.setenv("CURSOR_CHAT_HISTORY_PROJECT", str(repo.path))
    assert not mentions_it(call_tools(ASKING[0], cwd=home))


def test_a_chat_of_another_project_that_edited_a_line_here_is_neither_quoted_nor_denied(repo, client):
    ClaudeChat(client.path, "theirs-too").prompt("For the takeover").make(repo.path / "src/b.py", rates("b"))
    repo.commit("Rates", at=after(hours=2))
    lines, listed = call_tools(
        ("get_file_context", {"filePath": "src/b.py", "startLine": 1}), ASKING[0], cwd=repo.path
    )
    assert (mentions_it(lines), mentions_it(listed), lines["elsewhere"]) == (False, False, 1)
    assert "another project" in lines["lines"][0]["explanation"]


def test_worktrees_chats_from_above_and_other_clones_commits_are_the_projects_own(repo, tmp_path):
    repo.commit("Start", at=after(days=-1))
    repo.git("worktree", "add", "-q", tmp_path / "tree")
    repo.git("clone", "-q", ".", tmp_path / "clone")
    ClaudeChat(tmp_path / "tree", "worktree").prompt("Hello")
    ClaudeChat(tmp_path, "above").prompt("Hello").make("shop/a.py", rates("a"))
    ClaudeChat(tmp_path / "clone", "clone").prompt("Hello").make("b.py", rates("b"))
    Repo(tmp_path / "clone").commit("Rates", at=after(hours=1))
    repo.git("pull", "-q", tmp_path / "clone", "main")
    (reply,) = call_tools(ASKING[0], cwd=repo.path)
    assert (reply["totalFound"], reply["elsewhere"]) == (3, 0)


def test_a_files_context_quotes_no_earlier_turn_that_worked_in_another_project(repo, client):
    chat = ClaudeChat(repo.path).prompt("Lower the fee rate per tier because the zanzibar takeover closes.")
    chat.read(client.path / "src/acme.py").finish("Read it.")
    chat.prompt("Round each fee rate because the provider rejects fractions.").make("fee.py", rates("fee"))
    asked = [("get_file_context", {"filePath": "fee.py", "startLine": 2})]
    (reply,) = call_tools(*asked, cwd=repo.path)
    assert ("zanzibar" in json.dumps(reply["lines"]), "fractions" in json.dumps(reply)) == (False, True)
    assert "zanzibar" in run("why", "fee.py:2", "--full", cwd=repo.path).stdout
