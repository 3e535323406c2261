"""The commit that finishes a conflict is not the work of the conversation that ran the command."""

import os
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from support.claude_chats import ClaudeChat, after
from support.hooking import posix_only
from support.program import run
from support.syncing import linked, send_syncs_away, sync

pytestmark = posix_only

STARTS = {
    "cherry-pick": "git cherry-pick theirs",
    "rebase": "git rebase main theirs",
    "revert": "git revert --no-edit HEAD~1",
    "am": "git format-patch -1 --stdout theirs | git am -3",
}
RESOLVE = "git checkout --theirs a.py && git add a.py"


@pytest.fixture
def chat(repo):
    """A conversation that is going on now, in a repository where each of STARTS meets a conflict."""
    repo.git("config", "user.name", "Dev")
    repo.git("config", "user.email", "dev@example.com")
    repo.commit("Base", {"a.py": "base_rate = 1\n"}, at=after(days=1))
    repo.git("checkout", "-qb", "theirs")
    repo.commit("Theirs", {"a.py": "their_rate = 2\n"}, author="Other", at=after(days=2))
    repo.git("checkout", "-q", "main")
    repo.commit("Mine", {"a.py": "my_rate = 3\n"}, at=after(days=3))
    repo.commit("More", {"a.py": "my_rate = 4\n"}, at=after(days=4))
    return ClaudeChat(repo.path, "s1").prompt("Hello").finish("Hello.").prompt("Take it over")


def really_run(chat, repo, command):
    variables = os.environ | {"GIT_EDITOR": "true", "CLAUDE_CODE_SESSION_ID": "s1"}
    chat.at(datetime.now(UTC) - timedelta(seconds=1))
    done = subprocess.run(command, shell=True, cwd=repo.path, env=variables, capture_output=True, text=True)
    chat.shell(command, done.stdout + done.stderr, failed=bool(done.returncode))


@pytest.mark.parametrize("operation", STARTS)
@pytest.mark.parametrize("finish", ["git OPERATION --continue", "git commit -m 'Take it over'"])
def test_in_the_same_call(chat, repo, store, operation, finish):
    really_run(chat, repo, f"{STARTS[operation]}; {RESOLVE} && {finish.replace('OPERATION', operation)}")
    assert repo.git("log", "-1", "--format=%s") != "More"
    assert linked(store, repo, repo.head) == []


@pytest.mark.parametrize("operation", STARTS)
def test_in_a_later_turn_with_the_git_hook_and_syncs_between(chat, repo, store, operation):
    run("setup", "--no-claudemd", cwd=repo.path)
    send_syncs_away(store)
    really_run(chat, repo, STARTS[operation])
    chat.finish("It conflicts.").prompt("Take theirs")
    sync(store, repo)
    # Git keeps no trace of a revert that is given a new message, so there the hook cannot tell.
    message = "--no-edit" if operation == "revert" else "-m 'Take it over'"
    really_run(chat, repo, f"{RESOLVE} && git commit {message}")
    finishing = repo.head
    really_run(chat, repo, f"git {operation} --quit; date > b.txt && git add b.txt && git commit -m Own")
    assert linked(store, repo, finishing) == []
    assert linked(store, repo, repo.head) == [(chat.id, "commit")]


@pytest.mark.parametrize("command", ["git commit --no-edit", "git status; git commit -qm 'Take it over'"])
def test_when_the_user_began_it(chat, repo, store, command):
    really_run(ClaudeChat(repo.path, "other"), repo, f"{STARTS['rebase']}; {RESOLVE}")
    really_run(chat, repo, command)
    assert linked(store, repo, repo.head) == []


def test_a_teammates_commit_is_not_claimed_by_a_command_that_shows_no_conflict(chat, repo, store):
    really_run(ClaudeChat(repo.path, "other"), repo, f"{STARTS['cherry-pick']}; {RESOLVE}")
    really_run(chat, repo, "git commit -qm 'Take it over'")
    assert linked(store, repo, repo.head) == []


def test_the_lines_that_resolve_it_are_still_the_conversations(chat, repo, store):
    really_run(chat, repo, STARTS["revert"])
    chat.at(datetime.now(UTC) - timedelta(seconds=5)).make("a.py", "agreed_rate = 5\n")
    really_run(chat, repo, "git add a.py && git revert --continue")
    assert linked(store, repo, repo.head) == [(chat.id, "lines")]


@pytest.mark.parametrize("by_user", [False, True])
def test_a_commit_after_the_conflict_was_given_up_is_its_own(chat, repo, store, by_user):
    really_run(chat, repo, STARTS["cherry-pick"])
    if by_user:
        repo.git("cherry-pick", "--abort")
    else:
        really_run(chat, repo, "git cherry-pick --abort")
    chat.finish("It conflicts.").prompt("Add the tax").make("tax.py", "tax_rate = 19\n")
    really_run(chat, repo, "git add tax.py && git commit -m Tax")
    assert linked(store, repo, repo.head) == [(chat.id, "commit")]
