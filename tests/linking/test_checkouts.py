"""Worktrees, neighbouring repositories and folders that are no longer there."""

import shutil

import pytest

from cursor_chat_history.linker.repositories.workspaces import vanished_workspaces
from support.claude_chats import ClaudeChat, after
from support.code import ROUNDED, SHIPPING, rounding_chat
from support.program import run_json
from support.repositories import Repo
from support.store_files import sql
from support.syncing import linked, links, sync


def worktree(shop, path):
    shop.git("worktree", "add", "-q", "-b", "topic", path)
    return Repo(path.resolve())


def test_a_chat_in_the_main_checkout_that_commits_in_a_worktree(store, shop, tmp_path):
    tree = worktree(shop, tmp_path / "tree")
    commit = tree.commit("Ship", {"ship.py": SHIPPING}, at=after(seconds=3))
    chat = (
        ClaudeChat(shop.path)
        .write(tree.path / "ship.py", SHIPPING)
        .shell(f"git -C {tree.path.as_posix()} commit -qm Ship")
    )
    assert linked(store, shop, commit) == [(chat.id, "commit")]


@pytest.mark.parametrize("where", ["tree", "shop/.worktrees/topic", "home/.cursor/worktrees/shop/abc"])
@pytest.mark.parametrize("removal", ["seen first", "deleted", "pruned"])
def test_work_in_a_worktree_that_has_since_been_deleted(store, shop, tmp_path, where, removal):
    tree = worktree(shop, tmp_path / where)
    chat, commit = rounding_chat(tree.path), tree.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    if removal == "seen first":
        sync(store)
    shutil.rmtree(tree.path)
    if removal != "deleted":
        shop.git("worktree", "prune")
    assert linked(store, shop, commit) == [(chat.id, "lines")]


def test_a_project_that_was_moved_keeps_its_links(store, shop, tmp_path):
    chat = rounding_chat(shop.path)
    sync(store)
    moved = Repo(shop.path.rename(tmp_path / "moved").resolve())
    assert linked(store, moved, moved.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))) == [
        (chat.id, "lines")
    ]


def test_a_deleted_project_that_merely_has_the_same_file_names_is_not_adopted(store, shop, tmp_path):
    chat = ClaudeChat(tmp_path / "gone").write(
        "cart.py", "import decimal\n" + "".join(f"other_{n} = 1\n" for n in range(9))
    )
    chat.shell("sed -i s/a/b/ cart.py")
    assert (
        linked(
            store, shop, shop.commit("Round", {"cart.py": "import decimal\n" + ROUNDED}, at=after(hours=1))
        )
        == []
    )


def test_a_chat_from_before_git_init(store, tmp_path):
    (tmp_path / "new").mkdir()
    chat = ClaudeChat(tmp_path / "new").write("ship.py", SHIPPING)
    sync(store)
    repo = Repo.create(tmp_path / "new")
    assert linked(store, repo, repo.commit("Ship", {"ship.py": SHIPPING}, at=after(hours=1))) == [
        (chat.id, "lines")
    ]


def test_a_project_opened_through_a_symlink(store, shop, tmp_path):
    (tmp_path / "link").symlink_to(shop.path)
    chat = rounding_chat(tmp_path / "link")
    assert linked(store, shop, shop.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))) == [
        (chat.id, "lines")
    ]


def test_no_link_crosses_between_repositories_in_one_workspace_and_the_user_can_ask_why(
    store, shop, tmp_path
):
    neighbour = Repo.create(tmp_path / "shop2")
    neighbour.commit("Start", {"README": "x"}, at=after(days=-30))
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", neighbour.path, "inner")
    repos = {"shop": shop, "shop2": neighbour, "shop/inner": Repo(shop.path / "inner")}
    chats = {name: ClaudeChat(tmp_path).write(f"{name}/src/app.py", SHIPPING) for name in repos}
    commits = {
        name: repo.commit(name, {"src/app.py": SHIPPING}, at=after(hours=1)) for name, repo in repos.items()
    }
    for name, repo in repos.items():
        assert linked(store, repo, commits[name]) == [(chats[name].id, "lines")]
    declined = run_json("link", "commit", "--repo", neighbour.path / "src", "--explain")["declined"]
    assert {row["conversationId"]: row["reason"] for row in declined} == {
        chats[name].id: "it worked in another repository" for name in ("shop", "shop/inner")
    }


def test_a_second_clone_does_not_cost_the_commits_maker_its_lines(store, shop, tmp_path):
    commit = shop.commit("Round", {"cart.py": ROUNDED}, at=after(seconds=8))
    rounding_chat(shop.path).shell("git commit -am Round", f"[main {commit[:7]}] Round")
    (before,) = links(store, shop, commit)
    shop.git("clone", "-q", shop.path, tmp_path / "clone")
    assert before.evidence.matched_lines > 0
    assert [link.evidence for link in links(store, Repo(tmp_path / "clone"), commit)] == [before.evidence]


def test_a_commit_pulled_into_a_second_clone_keeps_its_link(store, shop, tmp_path):
    chat, commit = rounding_chat(shop.path), shop.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    sync(store)
    shop.git("clone", "-q", shop.path, tmp_path / "clone")
    assert linked(store, Repo(tmp_path / "clone"), commit) == [(chat.id, "lines")]


def test_a_folder_of_a_lost_checkout_is_not_taken_for_one_when_the_chat_goes_on(store, shop, tmp_path):
    settings = "".join(f"common_setting_{n} = enabled({n})\n" for n in range(3))
    chat = (
        rounding_chat(tmp_path / "gone").write("site/ship.py", SHIPPING).write("site/settings.py", settings)
    )
    files = {"cart.py": ROUNDED, "site/ship.py": SHIPPING, "settings.py": settings}
    shop.commit("Round", files, at=after(hours=1))
    sync(store, shop)
    chat.prompt("Thanks")
    sync(store, shop)
    assert sql(store, "SELECT path FROM files WHERE name = 'ship.py'") == [("site/ship.py",)]


@pytest.mark.parametrize("kind", ["a copy", "a copy inside", "a clone"])
def test_a_workspace_that_goes_after_a_sync_has_seen_its_commit(store, shop, tmp_path, kind):
    workspace = shop.path / ".agents/shop-2" if kind == "a copy inside" else tmp_path / "shop-2"
    if kind == "a clone":
        shop.git("clone", "-q", ".", workspace)
    workspace.mkdir(parents=True, exist_ok=True)
    chat = rounding_chat(workspace)
    commit = shop.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    assert linked(store, shop, commit) == []
    shutil.rmtree(workspace)
    (item,) = run_json("why", commit, cwd=shop.path)["conversations"]
    assert item["conversation"]["conversationId"] == chat.id
    assert vanished_workspaces(store) == []
