"""Our git hooks in agents' shells, and beside Git LFS."""

import os
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing, suppress

import pytest

from cursor_chat_history.hooks.health import check_hooks
from cursor_chat_history.hooks.install.installer import plan_git_hooks
from cursor_chat_history.hooks.install.plan import Program
from cursor_chat_history.linker.git.commands import WorkTree
from cursor_chat_history.store.hook_inbox import last_fired
from support.claude_chats import after
from support.hooking import posix_only
from support.program import PROGRAM
from support.syncing import send_syncs_away, settle, sync

pytestmark = posix_only
needs_lfs = pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs Git LFS")
syncing_here = pytest.mark.usefixtures("_no_syncs_from_hooks")

AGENT = {"CLAUDE_CODE_SESSION_ID": "s1"}


@pytest.fixture
def _no_syncs_from_hooks(store):
    send_syncs_away(store)


def install(repo):
    plan = plan_git_hooks(WorkTree.at(str(repo.path)), Program(PROGRAM))
    plan.apply()
    return plan


def makers(store, commit):
    """The conversations that the hook named, after a sync in this process."""
    sync(store)
    query = """SELECT conversation_id
        FROM commit_claims JOIN conversations ON conversations.key = conversation_key
        WHERE hash = ?"""
    with closing(sqlite3.connect(store.path)) as database:
        return [conversation_id for (conversation_id,) in database.execute(query, [commit])]


def finding(repo, subject):
    return next(f for f in check_hooks([], WorkTree.at(str(repo.path))) if f.subject == subject)


def test_a_commit_is_noted_although_the_shells_group_is_killed_as_git_returns(store, repo):
    install(repo)
    command = ["git", "-c", "user.name=A", "-c", "user.email=a@b", "commit", "--allow-empty", "-qm", "Work"]
    shell = subprocess.Popen(
        command, cwd=repo.path, env=os.environ | {"CODEX_THREAD_ID": "t"}, process_group=0
    )
    shell.wait()
    with suppress(ProcessLookupError):
        os.killpg(shell.pid, signal.SIGKILL)
    settle()  # the sync that the hook started has to outlive the group too
    assert makers(store, repo.head) == ["codex:t"]


def test_the_doctor_points_out_a_hook_that_still_runs_in_the_background(repo):
    install(repo)
    hook = repo.path / ".git/hooks/post-commit"
    hook.write_text(hook.read_text().replace("2>&1 || :", "2>&1 &"))
    assert finding(repo, "Git hooks").status == "warning"


@pytest.mark.parametrize(
    ("variable", "session", "expected"),
    [
        ("CURSOR_CONVERSATION_ID", "s1", ["s1"]),
        ("COPILOT_AGENT_SESSION_ID", "s1", ["copilot:s1"]),
        ("COPILOT_AGENT_SESSION_ID", "a-subagents", []),
        ("CURSOR_CHAT_HISTORY_OPENCODE_SESSION", "s1", ["opencode:s1"]),
    ],
)
@syncing_here
def test_the_shells_variable_names_the_maker(store, repo, home, variable, session, expected):
    (home / ".copilot/session-state/s1").mkdir(parents=True)
    install(repo)
    assert makers(store, repo.commit("Work", env={variable: session})) == expected


@pytest.mark.parametrize(
    ("command", "is_made"),
    [
        ("cherry-pick theirs", False),
        ("commit --allow-empty -C theirs", False),
        ("-c core.logAllRefUpdates=false cherry-pick theirs", False),
        ("commit --amend -m Reworded", False),
        ("revert --no-edit HEAD", True),
    ],
)
@syncing_here
def test_replaying_a_teammates_commit_is_not_making_it(store, repo, command, is_made):
    repo.commit("First", at=after(days=-3))
    repo.git("checkout", "-qb", "theirs")
    repo.commit("Rates", {"rates.py": "x"}, author="Kim", at=after(days=-2))
    repo.git("checkout", "-q", "main")
    repo.commit("Other", {"other.py": "y"}, author="Kim", at=after(days=-1))
    shutil.rmtree(repo.path / ".git/logs")
    install(repo)
    repo.git(*command.split(), env=AGENT)
    assert bool(makers(store, repo.head)) == is_made
    assert "git" in last_fired()


@syncing_here
def test_amending_ones_own_commit_is_making_it(store, repo):
    repo.commit("First", {"a.py": "x"}, at=after(days=-1))
    install(repo)
    repo.git("commit", "--amend", "-m", "Better", env=AGENT)
    assert makers(store, repo.head) == ["claude-code:s1"]


@pytest.mark.parametrize("off", ["", os.devnull])
@pytest.mark.parametrize("configured", [None, "my hooks"])
def test_a_shell_that_switches_hooks_off_does_not_decide_where_they_go(repo, monkeypatch, off, configured):
    if configured:
        repo.git("config", "core.hooksPath", configured)
    for name, value in {"COUNT": "1", "KEY_0": "core.hooksPath", "VALUE_0": off}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    install(repo)
    assert list(repo.path.rglob("post-commit")) == [repo.path / (configured or ".git/hooks") / "post-commit"]


def test_hooks_that_the_repository_has_switched_off_stay_off(repo):
    repo.git("config", "core.hooksPath", "")
    plan = install(repo)
    assert (plan.changes, plan.refusals[0].cause) == ([], "core.hooksPath switches hooks off")


@needs_lfs
@syncing_here
def test_when_lfs_refuses_our_hooks_the_doctors_way_out_leaves_both_working(store, repo):
    install(repo)
    assert subprocess.run(["git", "lfs", "install"], cwd=repo.path, capture_output=True).returncode
    assert "`git lfs install --force`" in finding(repo, "Git LFS").remedy
    repo.git("lfs", "install", "--force")
    install(repo)
    assert finding(repo, "Git LFS").status == "ok"
    repo.git("lfs", "track", "--lockable", "*.bin")
    repo.commit("First")
    commit = repo.commit("Work", {"a.bin": "x"}, env=AGENT)
    assert makers(store, commit) == ["claude-code:s1"]
    assert not (repo.path / "a.bin").stat().st_mode & 0o200  # LFS's hook has locked it


@needs_lfs
def test_force_is_not_advised_where_it_would_overwrite_the_users_own_hook(repo):
    repo.write(".git/hooks/post-merge", "#!/bin/sh\nmake\n").chmod(0o755)
    install(repo)
    subprocess.run(["git", "lfs", "install"], cwd=repo.path, capture_output=True)
    assert "--manual" in finding(repo, "Git LFS").remedy
