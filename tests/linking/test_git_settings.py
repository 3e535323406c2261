"""Git as agents and dev containers run it."""

import os
import shutil
import sqlite3

import pytest

from cursor_chat_history.linker.git.checkouts import Checkouts
from cursor_chat_history.linker.git.commands import Git, git_version
from cursor_chat_history.linker.git.diff import added_lines
from cursor_chat_history.store import Store, StoreError
from cursor_chat_history.store.paths import with_root
from support.claude_chats import ClaudeChat, after
from support.code import CART, ROUNDED, SHIPPING, rates, rounding_chat
from support.hooking import posix_only
from support.program import run, run_json
from support.repositories import Repo
from support.syncing import ask_why, linked, sync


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


def writer_of(repo, target):
    return ask_why(repo, target).lines[0].conversation_id


@pytest.mark.parametrize("entry", ["{short}", "\ufeff{whole} Reformat\r", "main\n0000000\n{whole}  # ruff"])
def test_revisions_to_ignore_that_git_would_refuse_are_still_ignored(shop, entry):
    ClaudeChat(shop.path).make("vat.py", rates("vat"))
    written = shop.commit("VAT", at=after(hours=1))
    whole = shop.commit("Reformat", {"vat.py": rates("vat").replace("tier", "level")}, at=after(hours=2))
    shop.write(".git-blame-ignore-revs", entry.format(short=whole[:8], whole=whole) + "\n")
    assert ask_why(shop, "vat.py:2").lines[0].commit_hash == written


@pytest.mark.parametrize("attribute", ["-diff", "binary", "diff=hidden"])
def test_a_text_file_that_is_kept_out_of_diffs_keeps_its_lines(store, shop, attribute):
    shop.git("config", "diff.hidden.binary", "true")
    shop.commit("Hide", {"ios/.gitattributes": f"*.pbxproj {attribute}\n"}, at=after(days=-20))
    chat = ClaudeChat(shop.path).make("ios/app.pbxproj", rates("vat"))
    commit = shop.commit("VAT", {"ios/icon.pbxproj": "\0" + rates("icon")}, at=after(hours=1))
    assert linked(store, shop, commit) == [(chat.id, "lines")]
    assert writer_of(shop, "ios/app.pbxproj:2") == chat.id
    assert run_json("why", "HEAD~1..HEAD", cwd=shop.path)["totalLines"] == 6


@posix_only
@pytest.mark.parametrize(
    ("clean", "evidence"),
    [
        ("tr a-z n-za-m", "files"),
        ("base64", "files"),
        ("gzip -n", "files"),
        ("sed s/compute_vat/hidden/", "files"),
        ("grep -v old_rate_0", "lines"),
    ],
)
def test_a_clean_filter_costs_a_file_neither_its_link_nor_its_writer(store, shop, clean, evidence):
    shop.git("config", "filter.ours.clean", clean)
    files = {".gitattributes": "*.cfg filter=ours\n", "tax.cfg": rates("old", 9)}
    shop.commit("Filter", files, at=after(days=-20))
    chat = ClaudeChat(shop.path).edit("tax.cfg", "", rates("vat"))
    commit = shop.commit("VAT", {"tax.cfg": rates("old", 9) + rates("vat")}, at=after(hours=1))
    assert linked(store, shop, commit) == [(chat.id, evidence)]
    (origin,) = ask_why(shop, "tax.cfg:11").lines
    assert (origin.conversation_id, origin.commit_hash) == (chat.id, commit)
    assert writer_of(shop, "tax.cfg:3") is None


def test_a_commit_in_a_detached_worktree_of_a_reftable_repository_is_noticed(store, tmp_path):
    if git_version() < (2, 45):
        pytest.skip("needs git 2.45")
    main = Repo.create(tmp_path / "main", "--ref-format=reftable")
    main.commit("Add the cart", {"cart.py": CART}, at=after(days=-30))
    main.git("worktree", "add", "-q", "--detach", tmp_path / "tree")
    tree = Repo(tmp_path / "tree")
    chat = rounding_chat(tree.path)
    sync(store)
    commit = tree.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    assert sync(store).commits_recorded == 1
    assert linked(store, tree, commit) == [(chat.id, "lines")]


@pytest.mark.parametrize("ignores_case", [True, False])
def test_an_edit_in_another_letter_case_counts_only_where_git_ignores_case(store, shop, ignores_case):
    if (shop.path / "CART.PY").exists() and not ignores_case:
        pytest.skip("this disk takes any case")
    shop.git("config", "core.ignoreCase", str(ignores_case))
    shop.commit("Tax", {"src/Tax.py": ""}, at=after(days=-20))
    chat = ClaudeChat(shop.path).edit("SRC/tax.py", "", rates("vat"))
    commit = shop.commit("VAT", {"src/Tax.py": rates("vat")}, at=after(hours=1))
    assert linked(store, shop, commit) == [(chat.id, "lines")] * ignores_case


def test_a_bare_drive_is_its_root_and_not_its_current_folder(shop, monkeypatch):
    monkeypatch.chdir(shop.path)
    assert [with_root(path) for path in ("c:", "c:/shop", "/c:")] == ["c:/", "c:/shop", "/c:"]
    assert Checkouts().locate("c:") is None


def test_a_merges_own_lines_are_numbered_and_count_in_its_total(shop):
    shop.commit("Base", {"tax.py": rates("base", 2)}, at=after(days=-20))
    shop.git("checkout", "-qb", "side")
    shop.commit("Side", {"tax.py": rates("side", 2) + rates("base", 2)}, at=after(days=-19))
    shop.git("checkout", "-q", "main")
    shop.commit("Main", {"tax.py": rates("base", 2) + rates("main", 2)}, at=after(days=-18))
    shop.git("merge", "-q", "--no-commit", "side")
    ClaudeChat(shop.path).edit("tax.py", "", rates("own", 3))
    merged = rates("side", 2) + rates("base", 1) + rates("own", 3) + rates("main", 2)
    merge = shop.commit("Merge", {"tax.py": merged}, at=after(hours=1))
    own = dict(enumerate(rates("own", 3).splitlines(), start=4))
    assert list(added_lines(Git(str(shop.path)), [merge])) == [(merge, {"tax.py": own})]
    answer = run_json("why", merge, cwd=shop.path)
    assert (answer["totalLines"], [item["share"] for item in answer["conversations"]]) == (5, [0.6])
