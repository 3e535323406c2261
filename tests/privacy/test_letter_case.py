"""A project that is reached in another letter case, as macOS allows."""

import os

import pytest

from cursor_chat_history.linker.git import checkouts
from cursor_chat_history.store import paths
from support.claude_chats import after
from support.code import CART, ROUNDED, rounding_chat
from support.program import run, run_json
from support.repositories import Repo
from support.syncing import linked


@pytest.fixture
def shop(tmp_path, empty_store):
    shop = Repo.create(tmp_path / "store")
    shop.commit("Add the cart", {"cart.py": CART}, at=after(days=-30))
    return shop


@pytest.fixture
def other_case(shop, monkeypatch):
    """The project's folder in capitals. On a disk that minds the case, a hidden link stands in."""
    alias = shop.path.with_name("STORE")
    if not alias.exists():
        alias.symlink_to(shop.path)
        lstat, listdir = os.lstat, os.listdir
        monkeypatch.setattr(
            os, "lstat", lambda path, **k: (os.stat if path == str(alias) else lstat)(path, **k)
        )
        monkeypatch.setattr(os, "listdir", lambda path=".": [n for n in listdir(path) if n != alias.name])
    return alias


def test_its_work_is_linked_and_listed_as_the_one_projects(store, shop, other_case):
    chat = rounding_chat(other_case)
    commit = shop.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    assert linked(store, shop, commit) == [(chat.id, "lines")]
    assert run_json("list", "--project", shop.path)["totalFound"] == 1


@pytest.mark.parametrize("is_stored_first", [True, False])
@pytest.mark.parametrize("is_opened_so", [True, False], ids=["opened so", "excluded so"])
def test_it_does_not_get_past_an_exclusion(shop, other_case, is_opened_so, is_stored_first):
    opened, excluded = (other_case, shop.path) if is_opened_so else (shop.path, other_case)
    if is_stored_first:
        rounding_chat(opened)
        run("sync")
    run("exclude", excluded, "--yes")
    rounding_chat(opened, session="later")
    assert run_json("list")["totalFound"] == 0


def as_earlier_releases_did(monkeypatch):
    """Keep each path in the case that it came in."""
    for module in (paths, checkouts):
        monkeypatch.setattr(module, "joined_as_on_disk", lambda folder, name, *_: f"{folder}/{name}")


def test_a_repository_that_was_stored_in_that_case_keeps_its_links(store, shop, other_case, monkeypatch):
    chat = rounding_chat(other_case)
    with monkeypatch.context() as earlier:
        as_earlier_releases_did(earlier)
        run("sync")
    commit = shop.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    assert linked(store, shop, commit) == [(chat.id, "lines")]


def test_an_exclusion_that_was_stored_in_that_case_holds_and_can_be_lifted(shop, other_case, monkeypatch):
    with monkeypatch.context() as earlier:
        as_earlier_releases_did(earlier)
        run("exclude", other_case / "notes", "--yes")
        run("exclude", other_case, "--yes")
    rounding_chat(shop.path)
    assert run_json("list")["totalFound"] == 0
    run("exclude", "--lift", other_case)
    assert run_json("list")["totalFound"] == 1
