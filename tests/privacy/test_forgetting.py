import shutil
import subprocess
import sys

import pytest

from cursor_chat_history.store import Store
from cursor_chat_history.store.read.exclusions import ExclusionEntry, write_exclusion_list
from cursor_chat_history.store.write.forget import forget
from support.claude_chats import ClaudeChat, after
from support.hooking import claude_edit, fire
from support.program import PROGRAM, call_tools, run, run_json
from support.repositories import Repo
from support.store_files import assert_sound, contents, files_holding
from support.typescript_store import write_typescript_store


def our_files_holding(word, tmp_path):
    theirs = {".claude", ".git", "a.py"}
    return [file for file in files_holding(word, tmp_path) if theirs.isdisjoint(file.parts)]


def ids():
    return sorted(c["conversationId"].removeprefix("claude-code:") for c in run_json("list")["conversations"])


@pytest.fixture
def shop(repo, empty_store):
    repo.commit("Start", {"lib/a.py": "x", "api/a.py": "x"}, at=after(days=-1))
    chat = (
        ClaudeChat(repo.path, "secret")
        .title("Quokka plan")
        .prompt("About the quokka")
        .edit("lib/a.py", "x", "quokka = 1")
    )
    chat.write("api/switch.py", "x").finish("Added the quokka switch.")
    ClaudeChat(repo.path, "other", after(hours=1)).prompt("More").edit("lib/a.py", "", "retries = 3").finish(
        "Added a retry limit."
    )
    repo.commit("Work", {"lib/a.py": "quokka = 1\nretries = 3\n", "api/switch.py": "x"}, at=after(hours=2))
    run("claudemd", "generate", cwd=repo.path)
    assert "quokka switch" in (repo.path / "api/CLAUDE.md").read_text()
    call_tools(("get_conversation", {"conversationId": "secret"}))
    return repo


def test_secrets_and_private_passages_reach_none_of_our_files_or_replies(repo, tmp_path):
    key, url = "sk-ant-" + "Zq9" * 12, "postgres://app:Zq9Zq9pw@db/shop"
    chat = (
        ClaudeChat(repo.path, "c")
        .title(f"Key {key}")
        .prompt(f"Use {key} <private>Zq9Zq9 is my name</private>")
    )
    chat.shell(f"deploy --token {key}", "ok").shell("cat .env", f"DATABASE_URL={url}\nDB_PASSWORD=Zq9Zq9")
    chat.edit("lib/a.py", "x", f'API_KEY = "{key}"').finish(f"Updated the client to use {key}.")
    repo.commit(f"Use {key}", {"lib/a.py": f'API_KEY = "{key}"'}, at=after(hours=1))
    (repo.path / ".git/COMMIT_EDITMSG").unlink()
    shutil.rmtree(repo.path / ".git/logs")
    run("claudemd", "generate", cwd=repo.path)
    run("export", "-o", tmp_path / "all.json")
    replies = call_tools(
        ("get_conversation", {"conversationId": "c"}),
        ("list_conversation_commits", {}),
        ("search_conversations", {"query": "use"}),
    )
    assert (repo.path / "lib/CLAUDE.md").exists()
    assert (
        "Zq9" in str(replies),
        our_files_holding("Zq9", tmp_path) + our_files_holding("zq9", tmp_path),
    ) == (False, [])


def test_a_forgotten_conversation_leaves_no_word_stays_gone_and_can_be_let_back(shop, tmp_path, store):
    fire(claude_edit(shop.path, "lib/a.py", "", "quokka = 2", session="secret"))
    run("forget", "secr", "--yes")
    assert our_files_holding("uokka", tmp_path) == []
    assert "retry limit" in (shop.path / "lib/CLAUDE.md").read_text()
    assert not (shop.path / "api/CLAUDE.md").exists()
    ClaudeChat(shop.path, "secret", after(days=1)).prompt("The quokka again")
    fire(claude_edit(shop.path, "lib/a.py", "", "quokka = 3", session="secret"))
    assert (ids(), our_files_holding("uokka", tmp_path)) == (["other"], [])
    assert_sound(store)
    run("forget", "secr", "--lift")
    assert ids() == ["other", "secret"]


@pytest.mark.parametrize("command", [("forget", "secret"), ("exclude", ".")])
def test_both_ask_first(shop, command):
    for answer in ("", "n\n"):
        assert "Nothing was removed" in run(*command, stdin=answer, cwd=shop.path, check=False).stderr
    assert "secret" in ids()
    run(*command, stdin="y\n", cwd=shop.path)
    assert "secret" not in ids()


def test_an_excluded_project_is_removed_and_never_recorded_even_from_a_worktree_or_next_door(shop, tmp_path):
    ClaudeChat(Repo.create(tmp_path / "shop2").path, "neighbour").prompt("Unrelated")
    run("exclude", shop.path, "--yes")
    shop.git("worktree", "add", "-q", tmp_path / "tree")
    ClaudeChat(tmp_path / "tree", "in-worktree").prompt("quokka")
    ClaudeChat(tmp_path, "from-above").prompt("quokka").edit("shop/lib/a.py", "x", "y")
    ClaudeChat(tmp_path, "into-worktree").prompt("quokka").edit("tree/lib/a.py", "x", "y")
    fire(claude_edit(shop.path, "lib/a.py", "", "quokka = 2", session="hooked"))
    assert run_json("sync", cwd=shop.path)["commits"] == 0
    assert (ids(), our_files_holding("uokka", tmp_path)) == (["neighbour"], [])
    run("exclude", shop.path, "--lift")
    assert ids() == ["from-above", "in-worktree", "into-worktree", "neighbour", "other", "secret"]


def test_forgetting_reaches_the_saved_copy_of_the_typescript_store(tmp_path):
    write_typescript_store()
    run("forget", "kept", "--yes")
    assert files_holding("Title of kept", tmp_path) == []
    with Store.open() as store:
        assert len(contents(store)["conversations"]) == 2


@pytest.mark.parametrize("reached", ["the list", "the tables"])
@pytest.mark.parametrize("command", [("list",), ("forget", "secret")])
def test_a_forget_that_was_interrupted_is_finished_by_the_next_run(shop, tmp_path, reached, command):
    with Store.open() as store:
        if reached == "the list":
            write_exclusion_list(store.path, {ExclusionEntry("conversation", "claude-code:secret")})
        else:
            forget(store, "conversation", "claude-code:secret")
    assert our_files_holding("uokka", tmp_path)
    run(*command)
    assert our_files_holding("uokka", tmp_path) == []


def test_our_answers_about_it_are_cleared_from_other_chats_and_stay_so(shop, tmp_path, home):
    asker = ClaudeChat(shop.path, "asker", after(days=1)).prompt("What was done?")
    for question in ("show secret", "search switch", "why lib/a.py:1", "show other"):
        asker.shell(f"cursor-chat-history-mcp {question}", run(*question.split(), cwd=shop.path).stdout)
    context = home / ".cursor-chat-history/context/conversations/x.md"
    asker.shell(f"grep About {context}", "About the quokka").shell("make test", "12 passed")
    asker.shell("cat api/CLAUDE.md", (shop.path / "api/CLAUDE.md").read_text())
    call_tools(("get_conversation", {"conversationId": "asker"}))
    run("forget", "secret", "--yes")
    assert our_files_holding("uokka", tmp_path) == []
    ClaudeChat(shop.path, "fork").file.write_text(asker.file.read_text())
    asker.prompt("Thanks")
    outputs = [message.get("output", "") for message in run_json("show", "asker")["messages"]]
    assert ("retry limit" in outputs[4], outputs[6]) == (True, "12 passed")
    assert our_files_holding("uokka", tmp_path) == []


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("cursor-chat-history-mcp share push --dry-run", "chat other\nAbout the quokka"),
        ("uvx cursor-chat-history-mcp@latest recall show lib/a.py", "About the quokka"),
        ("cursor-chat-history-mcp why lib/a.py 2>&1 | tail -2", "About the quokka\nchat other"),
        ("cursor-chat-history-mcp stats --details", "About the quokka"),
        ("make preview", "  q57c93f8 You: About the quokka"),
        ("cat pull-request.md", "## Why these changes were made\n> **The author:** About the quokka"),
        ("./ask lib/a.py:1", "You (#1): About the quokka"),
    ],
)
def test_the_output_of_any_of_our_commands_is_cleared_however_it_was_run(repo, tmp_path, command, output):
    ClaudeChat(repo.path, "secret").prompt("About the quokka")
    other = ClaudeChat(repo.path, "other").prompt("Look").shell(command, output)
    other.shell("cursor-chat-history-mcp sync", "Read 2").shell("cd cursor-chat-history-mcp && make", "Built")
    run("forget", "secret", "--yes")
    assert our_files_holding("uokka", tmp_path) == []
    assert [message["output"] for message in run_json("show", "other")["messages"][2:]] == ["Read 2", "Built"]


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /proc")
@pytest.mark.parametrize(
    "name", ["/dev/stderr", "/dev/fd/2", "/proc/self/fd/2", "/proc/self/cwd", "./error.log", "./latest.log"]
)
def test_a_chat_that_named_its_own_stream_has_not_been_where_the_syncs_goes(repo, tmp_path, name):
    client = Repo.create(tmp_path / "client")
    (repo.path / "error.log").symlink_to("/dev/stderr")
    (repo.path / "latest.log").symlink_to("error.log")
    ClaudeChat(repo.path, "shop").prompt("Count the lines.").shell(f"echo 1 | tee {name} | wc -l")
    with open(client.path / "sync.log", "w") as log:
        subprocess.run([PROGRAM, "sync"], cwd=client.path, stdout=log, stderr=log, check=True)
    run("exclude", client.path, "--yes")
    assert ids() == ["shop"]
