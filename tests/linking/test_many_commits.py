"""More commits than are weighed at once, so that git works ahead."""

import pytest

from cursor_chat_history.linker.linking import run
from support.claude_chats import ClaudeChat, after
from support.code import rates
from support.syncing import linked, sync


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(run, "_BATCH", 2)
    monkeypatch.setattr(run, "_BATCHES_AHEAD", 3)


@pytest.fixture
def work(shop):
    """Each commit with the conversation that wrote it."""
    written = {}
    for day in range(9):
        chat = ClaudeChat(shop.path, at=after(days=day)).make(f"rates{day}.py", rates(f"zone{day}"))
        written[shop.commit(f"Zone {day}", at=after(days=day, hours=1))] = chat
    return written


def test_every_commit_gets_its_own_lines(store, shop, work):
    for commit, chat in work.items():
        assert linked(store, shop, commit) == [(chat.id, "lines")]


def test_a_file_that_git_has_lost_costs_only_its_own_commit_its_lines(store, shop, work):
    damaged = list(work)[2]
    blob = shop.git("rev-parse", f"{damaged}:rates2.py")
    file = shop.path / ".git/objects" / blob[:2] / blob[2:]
    file.chmod(0o600)
    file.unlink()
    (shop.path / "rates2.py").unlink()  # or git would read that instead
    sync(store)
    for commit, chat in work.items():
        assert linked(store, shop, commit) == [(chat.id, "files" if commit == damaged else "lines")]
