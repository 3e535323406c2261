"""Git as agents and dev containers run it."""

import os
import shutil
import sqlite3

import pytest

from cursor_chat_history.store import Store, StoreError
from support.claude_chats import ClaudeChat, after
from support.code import ROUNDED, SHIPPING, rounding_chat
from support.hooking import posix_only
from support.program import run, run_json
from support.syncing import linked, sync


def test_git_that_refuses_to_run_in_its_own_directory(store, shop, monkeypatch):
    settings = {"COUNT": "1", "KEY_0": "safe.bareRepository", "VALUE_0": "explicit"}
    for name, value in settings.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    chat = rounding_chat(shop.path)
    commit = shop.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    assert (sync(store).problems, linked(store, shop, commit)) == ([], [(chat.id, "lines")])


def test_another_users_checkout_is_read_only_once_it_is_declared_safe(store, shop, home, monkeypatch):
    chat = rounding_chat(shop.path)
    commit = shop.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert "safe.directory" in sync(store).problems[0]
    (home / ".gitconfig").write_text(f"[safe]\ndirectory = {shop.path.as_posix()}\n")
    assert (sync(store).problems, linked(store, shop, commit)) == ([], [(chat.id, "lines")])


def test_a_bare_repository_is_read_through_whichever_worktree_is_left(store, shop, tmp_path):
    shop.git("clone", "-q", "--bare", ".", tmp_path / "bare")
    for name in ("first", "second"):
        shop.git("-C", tmp_path / "bare", "worktree", "add", "-q", "-b", name, tmp_path / name)
    chat = rounding_chat(tmp_path / "first")
    sync(store)
    shutil.rmtree(tmp_path / "first")
    second = type(shop)(tmp_path / "second")
    commit = second.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    assert linked(store, second, commit) == [(chat.id, "lines")]


def test_a_second_jj_workspace_belongs_to_its_repository(store, shop, tmp_path):
    shop.write(".jj/.gitignore", "/*\n")
    shop.write(".jj/repo/store/git_target", "../../../.git")
    (tmp_path / "second/.jj").mkdir(parents=True)
    (tmp_path / "second/.jj/repo").write_text("../../shop/.jj/repo")
    chat = ClaudeChat(tmp_path / "second").prompt("Ship").make("ship.py", SHIPPING)
    sync(store)
    commit = shop.commit("Ship", {"ship.py": SHIPPING}, at=after(hours=1))
    assert linked(store, shop, commit) == [(chat.id, "lines")]
    (origin,) = run_json("why", "ship.py:2", cwd=tmp_path / "second")["lines"]
    assert (origin["conversationId"], origin["commitHash"]) == (chat.id, commit)


def test_a_path_in_the_wrong_letter_case_or_with_backslashes_is_understood(shop):
    chat = ClaudeChat(shop.path).prompt("Ship").make("src/Ship.py", SHIPPING)
    commit = shop.commit("Ship", at=after(hours=1))
    (origin,) = run_json("why", "SRC/ship.py:2", cwd=shop.path)["lines"]
    assert (origin["conversationId"], origin["commitHash"]) == (chat.id, commit)
    assert run_json("list", "--file", ".\\src\\*.py")["totalFound"] == 1


@posix_only
def test_an_old_git_is_refused_by_name(shop, tmp_path, monkeypatch):
    (tmp_path / "git").write_text("#!/bin/sh\necho git version 2.25.1\n")
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    assert "git 2.25 is too old. Install git 2.28" in run("sync", cwd=shop.path).stderr


def test_an_old_sqlite_is_refused_by_name(monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(StoreError, match=r"SQLite 3\.35 or later"):
        Store.open()
