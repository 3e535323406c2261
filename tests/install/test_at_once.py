"""Several of our installers, running at the same time."""

import os
import subprocess
from contextlib import contextmanager

import pytest

from cursor_chat_history.hooks.install.plan import install_lock
from support.forking import PROCESSES, fork
from support.hooking import posix_only, snapshot
from support.program import PROGRAM, run
from support.repositories import Repo
from support.stepping import run_in_steps

AGENT_FOLDERS = (".cursor", ".claude", ".codex", ".gemini", ".copilot", ".config/opencode")


@pytest.fixture(autouse=True)
def agents(home):
    for folder in AGENT_FOLDERS:
        (home / folder).mkdir(parents=True)


@pytest.fixture
def other_repo(tmp_path):
    return Repo.create(tmp_path / "blog")


@contextmanager
def started(command, repo, *, until):
    """Run a command until it says one of those lines. It is killed if it outlasts the block."""
    ours, theirs = PROCESSES.Pipe()
    with theirs:
        process = fork(run_in_steps, command.split(), theirs, cwd=repo.path)
    try:
        while ours.recv() not in until:
            pass
        yield process, ours
    finally:
        process.kill()
        process.join()
        ours.close()


def overlap(first, first_repo, second, second_repo):
    """Start the second command when the first has planned, and let it get as far as it can."""
    with (
        started(first, first_repo, until=["planned"]) as earlier,
        started(second, second_repo, until=["at the lock", "planned"]) as later,
    ):
        for _, line in (earlier, later):
            line.send("go on")
        for process, _ in (earlier, later):
            process.join()
            assert process.exitcode == 0


def files(home, *repos):
    return [snapshot(home), *(snapshot(repo.path / ".git/hooks") for repo in repos)]


@pytest.mark.parametrize(
    "second", ["setup", "link install-git-hook", "link install-claude-hook", "recall enable"]
)
def test_what_is_installed_during_a_setup_is_uninstalled_with_it(home, repo, other_repo, second):
    before = files(home, repo, other_repo)
    overlap("setup", repo, second, other_repo)
    run("uninstall")
    assert files(home, repo, other_repo) == before


def test_a_setup_during_an_uninstall_is_left_whole(home, repo):
    run("setup", cwd=repo.path)
    set_up = files(home, repo)
    overlap("uninstall", repo, "setup", repo)
    assert files(home, repo) == set_up


def test_an_uninstall_during_a_setup_takes_all_of_it_out(home, repo, other_repo):
    before = files(home, repo)
    overlap("setup", repo, "uninstall", other_repo)
    assert files(home, repo) == before


def test_reads_stay_hooked_when_recall_goes_off_in_one_repository_and_on_in_another(home, repo, other_repo):
    run("recall", "enable", cwd=repo.path)
    hooked = files(home)
    overlap("recall disable", repo, "recall enable", other_repo)
    assert files(home) == hooked


def test_an_installer_that_is_killed_holds_up_no_other(repo):
    with started("setup", repo, until=["planned"]) as (process, _):
        process.kill()
    run("link", "install-git-hook", cwd=repo.path)


@posix_only
def test_a_setup_that_waits_for_an_answer_holds_up_no_other(repo, other_repo):
    keyboard, terminal = os.openpty()
    with subprocess.Popen(
        [PROGRAM, "setup", "--no-claudemd"],
        cwd=repo.path,
        stdin=terminal,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    ) as asking:
        try:
            said = b""
            while b"[y/N]" not in said:
                said += asking.stderr.read1()
                assert asking.poll() is None, said
            subprocess.run([PROGRAM, "uninstall"], cwd=other_repo.path, check=True, timeout=120)
        finally:
            asking.kill()
            os.close(keyboard)
            os.close(terminal)


def test_a_dry_run_does_not_wait_for_an_installer(repo):
    with install_lock():
        subprocess.run([PROGRAM, "setup", "--dry-run"], cwd=repo.path, check=True, timeout=120)
