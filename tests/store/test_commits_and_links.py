"""Another tool records commits and links, with no git and none of our other packages."""

import pytest

from cursor_chat_history.store import (
    ChangedFile,
    Commit,
    Edit,
    InvalidInputError,
    Message,
    NotFoundError,
    Transcript,
    commit_conversations,
    conversation_commits,
    record,
    record_commits,
    record_link,
    remove_link,
)
from support.claude_chats import after
from support.store_files import assert_sound, files_holding

HASH = "ab12" * 10


def commit(**fields):
    usual = {
        "hash": HASH,
        "author": "Dev",
        "message": "Round\n\nTo the cent.",
        "authored_at": after(),
        "committed_at": after(),
        "files": [ChangedFile("cart.py"), ChangedFile("README.md")],
    }
    return Commit(**usual | fields)


@pytest.fixture(autouse=True)
def _chat(store):
    edit = Message("tool", "cart.py", edits=[Edit("/w/shop/cart.py", ["rounded"])])
    record(store, Transcript("chat", "my-agent", [Message("user", "Round it"), edit], workspace="/w/shop"))


def test_a_recorded_link_is_found_from_both_ends_until_it_is_removed(store):
    for _ in range(2):
        record_commits(store, "/w/shop", commit())
        record_link(store, "chat", "ab12", confidence=0.5)
    (found,) = commit_conversations(store, "ab12ab").conversations
    assert (found.link.matched_files, found.link.confidence, found.link.status) == (
        ["cart.py"],
        0.5,
        "manual",
    )
    (result,) = conversation_commits(store, "chat").results
    assert [item.commit.message for item in result.commits] == ["Round"]
    assert [remove_link(store, "chat", HASH) for _ in range(2)] == [True, False]
    assert commit_conversations(store, HASH).conversations == []
    assert_sound(store)


def test_a_commits_message_is_redacted(store):
    record_commits(store, "/w/shop", commit(message="Use ghp_" + "Zq9" * 12))
    assert files_holding("Zq9", store.path.parent) == []


@pytest.mark.parametrize(
    ("attempt", "error", "cause"),
    [
        (lambda store: record_commits(store, "shop", commit()), InvalidInputError, "absolute path"),
        (lambda store: record_commits(store, "/w", commit(hash="HEAD~10")), InvalidInputError, "hexadecimal"),
        (lambda store: record_link(store, "chat", "ffff"), NotFoundError, "No commit"),
        (lambda store: record_link(store, "chat", HASH, confidence=2), InvalidInputError, "between 0 and 1"),
    ],
)
def test_bad_input_names_its_cause(store, attempt, error, cause):
    with pytest.raises(error, match=cause):
        attempt(store)
