"""A repository is known by its history, and an exclusion holds wherever the project or the chat goes."""

import os
import shutil
from datetime import UTC, datetime

import pytest

from cursor_chat_history.store import Filter, list_conversations
from cursor_chat_history.store.read.exclusions import excluded
from support.claude_chats import ClaudeChat, after
from support.code import rates
from support.hooking import claude_event, fire, posix_only
from support.program import run
from support.repositories import Repo
from support.store_files import assert_sound, files_holding, sql
from support.syncing import linked, settle, sync


@pytest.fixture
def chat(repo, empty_store):
    chat = ClaudeChat(repo.path, "old").prompt("The zanzibar bid").make("src/a.py", rates("bid"))
    repo.commit("Bid", at=after(hours=1))
    return chat.finish("Added the zanzibar bid.")


def moved(repo, name="moved"):
    return Repo(repo.path.rename(repo.path.with_name(name)))


def copied_away(repo):
    """As to another disk, or as a fresh clone: only the history says that it is the same."""
    repo.git("clone", "-q", ".", repo.path.with_name("moved"))
    shutil.rmtree(repo.path)
    return Repo(repo.path.with_name("moved"))


def new_project_at(path):
    project = Repo.create(path)
    project.commit("Start", {"src/a.py": "other = project()\n"}, at=after(days=2))
    return project


def chats_of(store, repo):
    sync(store, repo)
    found = list_conversations(store, Filter(project=repo.path.as_posix())).conversations
    return sorted(item.conversation_id.removeprefix("claude-code:") for item in found)


def holders(store):
    sync(store)
    return files_holding("anzibar", store.path.parent)


@pytest.mark.parametrize("move", [moved, copied_away])
def test_a_moved_repository_keeps_its_conversations_and_its_timelines(store, repo, chat, move):
    run("claudemd", "enable", cwd=repo.path)
    sync(store)
    ClaudeChat(repo.path, "unread").prompt("Only talk")
    there = move(repo)
    chat.prompt("Resumed, and still naming the old folder")
    now = ClaudeChat(there.path, "new", datetime.now(UTC)).prompt("Go").make("src/b.py", rates("b"))
    now.finish("Added the coupon rules.")
    assert chats_of(store, there) == ["new", "old", "unread"]
    assert linked(store, there, there.head) == [(chat.id, "lines")]
    assert "zanzibar" in run("why", "src/a.py:1", cwd=there.path).stdout
    assert "coupon" in (there.path / "src/CLAUDE.md").read_text()
    assert_sound(store)


def test_a_new_project_at_the_old_path_inherits_nothing_and_the_old_one_is_found_later(store, repo, chat):
    run("claudemd", "enable", cwd=repo.path)
    sync(store)
    ClaudeChat(repo.path, "unread", after(days=1)).prompt("More on the bid")
    there, newcomer = moved(repo), new_project_at(repo.path)
    os.utime(chat.file)
    ClaudeChat(repo.path, "new", datetime.now(UTC)).prompt("Go").make("src/a.py", rates("b")).finish(
        "Added b."
    )
    assert chats_of(store, newcomer) == ["new"]
    assert "zanzibar" not in run("why", "src/a.py", cwd=newcomer.path).stdout
    assert not (newcomer.path / "src/CLAUDE.md").exists()
    assert chats_of(store, there) == ["old", "unread"]
    assert linked(store, there, there.head) == [(chat.id, "lines")]
    assert_sound(store)


def test_two_repositories_that_change_places_and_change_back_keep_their_own(store, repo, chat, tmp_path):
    other = new_project_at(tmp_path / "other")
    ClaudeChat(other.path, "other", after(days=3)).prompt("Hello")
    sync(store)
    for expected in (["other"], ["old"]):
        aside = moved(repo, "aside")
        moved(other, "shop")
        moved(aside, "other")
        os.utime(chat.file)
        assert chats_of(store, repo) == expected


def test_rewriting_the_whole_history_in_place_is_no_new_project(store, repo, chat):
    sync(store)
    repo.git("commit", "--amend", "-m", "Reworded", at=after(hours=1))
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    assert chats_of(store, repo) == ["old"]


@pytest.mark.parametrize("move", [moved, copied_away])
def test_an_exclusion_moves_with_its_project_and_leaves_a_newcomer_alone(store, repo, chat, move):
    run("exclude", repo.path, "--yes")
    there, newcomer = move(repo), new_project_at(repo.path)
    ClaudeChat(there.path, "later", after(days=3)).prompt("The zanzibar bid again")
    ClaudeChat(newcomer.path, "new", after(days=3)).prompt("Hello")
    assert (chats_of(store, newcomer), holders(store)) == (["new"], [])
    assert excluded(store, "project") == [there.path.as_posix()]
    run("exclude", there.path, "--lift")
    assert (chats_of(store, there), chats_of(store, newcomer)) == (["later", "old"], ["new"])


def test_excluding_a_project_after_it_moved_reaches_the_chats_from_before(store, repo, chat):
    sync(store)
    run("exclude", moved(repo).path, "--yes")
    os.utime(chat.file)
    assert holders(store) == []


def test_an_excluded_folder_inside_a_repository_or_above_it_holds_through_a_move(store, repo, chat, tmp_path):
    inner = Repo.create(tmp_path / "clients/acme")
    ClaudeChat(inner.path).prompt("Hello")
    sync(store)
    for folder in (repo.path / "src", inner.path.parent):
        run("exclude", folder, "--yes")
    ClaudeChat(moved(repo).path).prompt("zanzibar").read("src/a.py")
    ClaudeChat(inner.path.rename(tmp_path / "acme")).prompt("zanzibar")
    assert holders(store) == []


@pytest.mark.parametrize("seen", [True, False], ids=["seen by a sync", "never seen"])
def test_an_exclusion_holds_in_a_worktree_that_has_been_removed(store, repo, chat, tmp_path, seen):
    run("exclude", repo.path, "--yes")
    repo.git("worktree", "add", "-q", tmp_path / "tree")
    if seen:
        sync(store)
    worker = ClaudeChat(tmp_path / "tree").prompt("zanzibar")
    if not seen:
        worker.make("src/b.py", rates("b"))
        Repo(tmp_path / "tree").commit("Rates")
    repo.git("worktree", "remove", tmp_path / "tree")
    assert holders(store) == []


WAYS_IN = {
    "changes folder": lambda chat, folder: setattr(chat, "cwd", folder),
    "names a file": lambda chat, folder: chat.shell(f"cat '{folder}/src/a.py'"),
    "a relative path": lambda chat, folder: chat.shell("cd .. && grep -r bid shop"),
    "from home": lambda chat, folder: chat.shell("git -C ~/../shop log"),
    "a search prints it": lambda chat, folder: chat.shell("grep -r bid ..", "../shop/.git/HEAD:bid"),
    "searches it": lambda chat, folder: chat.tool("Grep", {"pattern": "bid", "path": str(folder)}),
}


@pytest.mark.parametrize("go", WAYS_IN.values(), ids=WAYS_IN)
@pytest.mark.parametrize("excluded_first", [True, False], ids=["after the exclusion", "before it"])
def test_a_chat_that_wanders_into_an_excluded_project_is_kept_out(
    store, repo, chat, home, go, excluded_first
):
    if excluded_first:
        run("exclude", repo.path, "--yes")
    visitor = ClaudeChat(home).prompt("Look around")
    go(visitor, repo.path)
    visitor.finish("The zanzibar bid is forty.")
    sync(store)
    if not excluded_first:
        run("exclude", repo.path, "--yes")
    visitor.file.unlink()  # it begins again, and no path shows where it has been
    ClaudeChat(home, visitor.session).prompt("So, zanzibar?")
    assert holders(store) == []


@posix_only
def test_the_last_reply_that_a_hook_brings_from_such_a_chat_is_not_kept(store, repo, chat, home):
    run("exclude", repo.path, "--yes")
    ClaudeChat(home, "s1").prompt("Look").shell(f"cat {repo.path}/src/a.py")
    fire(claude_event("Stop", home, last_assistant_message="The zanzibar bid is forty."))
    settle()
    assert holders(store) == []


@pytest.mark.parametrize("go", WAYS_IN.values(), ids=WAYS_IN)
@pytest.mark.parametrize("has_earlier_turn", [True, False])
def test_the_prompt_that_led_there_goes_even_if_a_sync_came_in_mid_turn(
    store, repo, home, go, has_earlier_turn
):
    run("exclude", repo.path, "--yes")
    visitor = ClaudeChat(home, "visitor")
    if has_earlier_turn:
        visitor.prompt("Hello").finish("Hi")
    visitor.title("The zanzibar bid").prompt("Lower the zanzibar bid").say("I will look for zanzibar.")
    assert holders(store) != []
    go(visitor, repo.path)
    visitor.finish("Done.")
    assert holders(store) == []
    kept = sql(store, "SELECT text FROM messages ORDER BY id")
    assert kept == ([("Hello",), ("Hi",)] if has_earlier_turn else [])
    assert_sound(store)
    run("exclude", repo.path, "--lift")
    assert holders(store) != []


def test_the_same_prompt_in_an_earlier_turn_stays(store, repo, home):
    run("exclude", repo.path, "--yes")
    visitor = ClaudeChat(home).prompt("Go on").finish("Hi")
    sync(store)
    visitor.prompt("Go on").read(repo.path / "a.py")
    sync(store)
    assert sql(store, "SELECT text FROM messages ORDER BY id") == [("Go on",), ("Hi",)]
