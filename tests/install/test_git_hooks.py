"""Our git hooks beside whatever is already there."""

import os
import sys
from pathlib import Path

import pytest

from cursor_chat_history.hooks.install.installer import plan_git_hooks
from cursor_chat_history.hooks.install.plan import Program
from cursor_chat_history.linker.git.commands import WorkTree
from cursor_chat_history.store.paths import beside_store
from support.hooking import posix_only
from support.program import PROGRAM, run, run_json
from support.repositories import Repo
from support.syncing import eventually, send_syncs_away

pytestmark = posix_only


@pytest.fixture(autouse=True)
def _no_syncs(store):
    send_syncs_away(store)


def install(repo, **options):
    return run("link", "install-git-hook", "--repo", repo.path, **options)


def commit_fires_ours(repo, **options):
    (marker := Path(beside_store("git.fired"))).unlink(missing_ok=True)
    repo.git("commit", "--allow-empty", "-m", "Work", **options)
    eventually(marker.exists)


def script(path, text, mode=0o755):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    path.chmod(mode)
    return path


def files(folder):
    return {
        p: (p.is_symlink(), p.is_file() and p.read_bytes(), p.lstat().st_mode)
        for p in folder.glob("hooks*/**/*")
    }


@pytest.mark.parametrize(
    "theirs",
    [
        "#!/bin/sh\necho ran >> ran\nexit 0\n",
        "#!/usr/bin/env bash\nset -euo pipefail\nexec sh -c 'echo ran >> ran'\n",
        "#!/bin/sh -e\necho ran >> ran",
        "echo ran >> ran\n",
        b"#!/bin/sh\n# caf\xe9\necho ran >> ran\n",
        f"#!{sys.executable}\nimport sys, neighbour\nassert sys.argv[0].endswith('post-commit')\n"
        "print('ran', file=open('ran', 'a'))\n",
    ],
    ids=["exit", "exec", "no last newline", "no shebang", "not UTF-8", "python"],
)
def test_an_existing_hook_keeps_working_and_is_restored(repo, theirs, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    script(repo.path / ".git/hooks/post-commit", theirs, 0o750)
    script(repo.path / ".git/hooks/neighbour.py", "")
    before = files(repo.path / ".git")
    install(repo)
    assert run_json("link", "install-git-hook", cwd=repo.path)["alreadyInstalled"]
    commit_fires_ours(repo)
    assert (repo.path / "ran").read_text() == "ran\n"
    run("uninstall")
    assert (files(repo.path / ".git"), (repo.path / ".git/hooks.kept").exists()) == (before, False)


def test_an_existing_post_rewrite_hook_still_gets_its_input(repo):
    script(repo.path / ".git/hooks/post-rewrite", '#!/bin/sh\necho "$1" > seen\ncat >> seen\n')
    old = repo.commit("First")
    install(repo)
    commit = ("commit", "--allow-empty", "--amend", "-m", "Second")
    repo.git(*commit)
    eventually(Path(beside_store("git.fired")).exists)
    assert (repo.path / "seen").read_text() == f"amend\n{old} {repo.head}\n"


@pytest.mark.parametrize("kind", ["link to a tracked file", "dead link", "switched off"])
def test_a_hook_that_is_a_link_or_is_switched_off_is_not_edited_or_switched_on(repo, kind):
    theirs, hook = "#!/bin/sh\necho ran > ran\n", repo.path / ".git/hooks/post-commit"
    if kind == "switched off":
        script(hook, theirs, 0o644)
    else:
        script(repo.path / "tools/hook", theirs)
        hook.symlink_to("../../tools/hook" if kind != "dead link" else "nowhere")
    before = files(repo.path / ".git")
    install(repo)
    commit_fires_ours(repo)
    assert (repo.path / "ran").exists() == (kind == "link to a tracked file")
    run("uninstall")
    assert files(repo.path / ".git") == before


def test_under_husky_ours_goes_where_it_is_not_wiped_and_not_committed(repo):
    script(
        repo.path / ".husky/_/post-commit",
        '#!/bin/sh\ns="$(dirname "$(dirname "$0")")/post-commit"\n[ -f "$s" ] || exit 0\nsh -e "$s"\n',
    )
    script(repo.path / ".husky/_/.gitignore", "*")
    repo.git("config", "core.hooksPath", ".husky/_")
    excluded = (repo.path / ".git/info/exclude").read_bytes()
    install(repo)
    commit_fires_ours(repo)
    assert repo.git("status", "--porcelain") == ""
    run("uninstall")
    assert (os.listdir(repo.path / ".husky"), (repo.path / ".git/info/exclude").read_bytes()) == (
        ["_"],
        excluded,
    )


def test_a_tracked_hook_is_left_alone_and_the_lines_that_we_offer_work(repo):
    hook = script(repo.path / "githooks/post-commit", "#!/bin/sh\necho ran\n")
    repo.commit("Hooks")
    repo.git("config", "core.hooksPath", "githooks")
    done = install(repo, check=False)
    assert (done.returncode, "tracked by git" in done.stderr, repo.git("status", "--porcelain")) == (
        1,
        True,
        "",
    )
    script(hook, f"#!/bin/sh\n{done.stderr.splitlines()[-1]}\n")
    commit_fires_ours(repo, env={"PATH": f"{os.path.dirname(PROGRAM)}{os.pathsep}{os.environ['PATH']}"})
    install(repo)


def test_a_shared_hooks_folder_and_a_managers_own_script_are_pointed_out(repo, home):
    script(
        home / "my hooks/post-commit", "#!/bin/sh\ncall_lefthook() { :; }\ncall_lefthook run post-commit\n"
    )
    repo.git("config", "core.hooksPath", "~/my hooks")
    notes = install(repo).stderr
    assert ("lefthook may rewrite" in notes, "every repository that uses it" in notes) == (True, True)
    commit_fires_ours(repo)


def test_hooks_installed_from_a_worktree_serve_the_whole_repository(repo, tmp_path):
    repo.commit("First")
    repo.git("worktree", "add", "-q", "-b", "a-tree", tmp_path / "a tree")
    install(tree := Repo(tmp_path / "a tree"))
    commit_fires_ours(tree)
    assert run_json("link", "get-commit-links", "--hash", tree.head)["commit"]["branch"] == "a-tree"
    commit_fires_ours(repo)


def test_outside_a_repository_the_error_says_so(home):
    done = run("link", "install-git-hook", check=False)
    assert (done.returncode, "not in a git repository" in done.stderr) == (1, True)


PYTHON_HOOK = f"#!{sys.executable}\nprint('ran', file=open('ran', 'a'))\n"


@pytest.mark.parametrize("is_link", [False, True], ids=["script", "link"])
@pytest.mark.parametrize("sets_up_again", [False, True], ids=["then uninstall", "then setup"])
def test_a_setup_that_stops_after_any_step_leaves_the_users_hook_running(repo, is_link, sets_up_again):
    hook = repo.path / ".git/hooks/post-commit"
    if is_link:
        hook.symlink_to(script(repo.path / "theirs.py", PYTHON_HOOK))
    else:
        script(hook, PYTHON_HOOK)
    before = files(repo.path / ".git")
    for steps in range(1, 4):
        plan = plan_git_hooks(WorkTree.at(str(repo.path)), Program(PROGRAM))
        plan.changes = plan.changes[:steps]
        plan.apply()
        if sets_up_again:
            install(repo)
        repo.commit("Work")
        assert (repo.path / "ran").read_text() == "ran\n" * steps
        run("uninstall", cwd=repo.path)
        assert files(repo.path / ".git") == before


@pytest.mark.parametrize("command", ["setup", "uninstall"])
def test_a_hook_that_the_last_release_stranded_runs_again(repo, command):
    script(repo.path / ".git/hooks.kept/post-commit", PYTHON_HOOK)
    run(command, cwd=repo.path)
    repo.commit("Work")
    assert (repo.path / "ran").exists()


def test_uninstall_finds_a_moved_repository_or_says_what_it_left(repo, tmp_path):
    second = Repo.create(tmp_path / "second")
    script(repo.path / ".git/hooks/post-commit", PYTHON_HOOK)
    for each in (repo, second):
        run("setup", cwd=each.path)
    seen, unseen = repo.path.rename(tmp_path / "seen"), second.path.rename(tmp_path / "unseen")
    run("sync", cwd=seen)
    said = run("uninstall").stderr
    assert (f"at {second.path} is no longer" in said, str(repo.path) in said) == (True, False)
    run("uninstall", cwd=unseen)
    left = [path for top in (seen, unseen) for path in top.glob(".git/hooks*/post-*") if not path.suffix]
    assert [path.read_text() for path in left] == [PYTHON_HOOK]
