"""Questions answer from what is stored, whatever another process is doing."""

import subprocess
import sys

import pytest

from support.claude_chats import ClaudeChat, after
from support.code import CART, ROUNDED, rounding_chat
from support.program import PROGRAM, run
from support.store_files import holding_write_lock
from support.syncing import sync

QUESTIONS = [("why", "cart.py:2"), ("why", "cart.py"), ("why", "HEAD"), ("search", "cent"), ("list",)]


@pytest.fixture
def shop(store, repo):
    repo.commit("Add the cart", {"cart.py": CART}, at=after(days=-30))
    rounding_chat(repo.path, session="rounding")
    repo.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    sync(store, repo)
    return repo


@pytest.mark.parametrize(
    "lock", [holding_write_lock, lambda store: store.lock("sync")], ids=["write", "sync"]
)
def test_a_held_lock_holds_up_no_question_and_the_answer_says_it_may_be_behind(store, shop, lock):
    ClaudeChat(shop.path, "unread", after(days=1)).prompt("Not a cent more")
    with lock(store):
        for question in QUESTIONS:
            done = run(*question, cwd=shop.path)
            assert "rounding" in done.stdout
            assert "unread" not in done.stdout
            assert "may be out of date" in done.stderr
        assert "Add the cart" in run("why", "cart.py:1", cwd=shop.path).stdout  # a commit that is not stored
    assert "unread" in run("list").stdout


@pytest.mark.parametrize("question", QUESTIONS, ids=" ".join)
def test_with_nothing_new_a_question_loads_no_writer_and_no_parser(shop, question):
    command = [sys.executable, "-X", "importtime", PROGRAM, *question]
    done = subprocess.run(command, cwd=shop.path, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "sqlite3" in loaded
    assert loaded.isdisjoint({"sqlmodel", "sqlalchemy", "filelock", "msgspec", "mcp", "rich"})


def test_recording_a_new_message_loads_no_sqlmodel(shop):
    ClaudeChat(shop.path, "unread", after(days=1)).prompt("Not a cent more")
    command = [sys.executable, "-X", "importtime", PROGRAM, "list"]
    done = subprocess.run(command, cwd=shop.path, capture_output=True, text=True, check=True)
    assert "Not a cent more" in done.stdout
    assert "sqlalchemy" not in done.stderr
