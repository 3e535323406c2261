"""Two projects that began from one starter are two, and two clones are one."""

import shutil

import pytest

from support.claude_chats import ClaudeChat, after
from support.code import rates
from support.program import run, run_json
from support.repositories import Repo
from support.team import Machine


@pytest.fixture
def starter(tmp_path, empty_store):
    starter = Repo.create(tmp_path / "templates/web-starter")
    starter.commit("Starter kit", {"base.py": rates("base")}, at=after(days=-3))
    return starter


def begun_from(starter, folder, origin="the starter's", work=None):
    folder.parent.mkdir(parents=True, exist_ok=True)
    starter.git("clone", "-q", ".", folder)
    project = Repo(folder.resolve())
    if origin is None:
        project.git("remote", "remove", "origin")
    elif origin != "the starter's":
        project.git("remote", "set-url", "origin", f"git@example.com:{origin}.git")
    if work:
        project.commit(f"Begin {work}", {f"{work}.py": rates(work)}, at=after(days=-1))
    return project


def chats_in(project):
    return len(run_json("list", "--project", ".", cwd=project.path)["conversations"])


def carried_from(project, tmp_path, form):
    """Chat in the project on another machine, and give the file to import."""
    laptop = Machine("Dev", tmp_path / "laptop", project)
    laptop.chat().prompt("Lower the bid").finish("Done.")
    laptop.run("export", "-o", tmp_path / "history.json")
    shutil.copy(laptop.store_file, tmp_path / "history.sqlite")
    shutil.rmtree(laptop.home)
    return tmp_path / f"history.{form}"


@pytest.mark.parametrize("form", ["sqlite", "json"])
@pytest.mark.parametrize(
    ("theirs", "ours", "is_one"),
    [
        (("acme", None, "bid"), ("shop", None, "cart"), False),
        (("acme", "the starter's", "bid"), ("shop", "the starter's", "cart"), False),
        (("acme", "the starter's", None), ("shop", "the starter's", "cart"), False),
        (("app", None, "bid"), ("app", None, "cart"), False),
        (("app", "acme/app", None), ("app", "team/app", "cart"), False),
        (("shop", "team/shop", "bid"), ("shop", "team/shop", "cart"), True),
        (("work", "team/shop", None), ("shop", "team/shop", "cart"), True),
        (("shop-2", None, "bid"), ("shop", None, None), True),
    ],
    ids=[
        *("no remotes", "both keep the starter's remote", "no commit of its own", "one name", "two origins"),
        *("clones with work of their own", "a clone by another name", "a clone with no remote"),
    ],
)
def test_an_import_joins_only_clones(starter, tmp_path, form, theirs, ours, is_one):
    file = carried_from(begun_from(starter, tmp_path / "laptop" / theirs[0], *theirs[1:]), tmp_path, form)
    project = begun_from(starter, tmp_path / "desk" / ours[0], *ours[1:])
    run("import", file, cwd=project.path)
    assert chats_in(project) == is_one


def test_a_clone_that_comes_after_the_import_gets_its_chats(starter, tmp_path):
    file = carried_from(begun_from(starter, tmp_path / "laptop/shop", "team/shop"), tmp_path, "sqlite")
    assert "No clone of" in run("import", file).stderr
    assert chats_in(begun_from(starter, tmp_path / "desk/acme", "acme/acme", "bid")) == 0
    assert chats_in(begun_from(starter, tmp_path / "desk/shop", "team/shop")) == 1


@pytest.mark.parametrize("name", ["shop", "acme"], ids=["in another folder", "in its very folder"])
def test_a_deleted_project_is_not_taken_to_have_become_another(starter, tmp_path, name):
    acme = begun_from(starter, tmp_path / "acme", work="bid")
    ClaudeChat(acme.path).prompt("Lower the bid").finish("Done.")
    assert chats_in(acme) == 1
    shutil.rmtree(acme.path)
    assert chats_in(begun_from(starter, tmp_path / name, work="cart")) == 0


def test_a_project_that_made_the_starter_does_not_hand_on_its_later_chats(tmp_path):
    acme = Repo.create(tmp_path / "acme")
    ClaudeChat(acme.path, at=after(days=-4)).prompt("Make a base").make("base.py", rates("base"))
    acme.commit("Base", at=after(days=-3))
    shop = begun_from(acme, tmp_path / "laptop-shop", None, "cart")
    acme.commit("Bid", {"bid.py": rates("bid")}, at=after(hours=-1))
    ClaudeChat(acme.path).prompt("Lower the bid").finish("Done.")
    assert chats_in(acme) == 2
    shutil.rmtree(acme.path)
    assert "Lower the bid" not in run("list", "--project", ".", cwd=shop.path).stdout


@pytest.mark.parametrize("origin", [None, "the starter's"])
def test_an_exclusion_does_not_jump_to_a_fresh_copy_of_the_starter(starter, tmp_path, origin):
    client = begun_from(starter, tmp_path / "client", "acme/client", "bid")
    run("exclude", client.path, "--yes")
    shutil.rmtree(client.path)
    blog = begun_from(starter, tmp_path / "blog", origin)
    ClaudeChat(blog.path).prompt("Begin a blog").finish("Done.")
    assert (chats_in(blog), run_json("exclude")["keptOut"]) == (1, [client.path.as_posix()])
