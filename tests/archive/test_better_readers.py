"""A later release reads the same history better. What is stored is corrected, and keeps its position."""

import pytest

from cursor_chat_history.store import (
    Message,
    Search,
    Tokens,
    Transcript,
    read_conversation,
    record,
    search_conversations,
)
from support import cursor_chats
from support.claude_chats import after
from support.store_files import assert_sound, sql
from support.syncing import sync

both_clocks = pytest.mark.parametrize("is_timed", [True, False], ids=["timed", "untimed"])


def tell(store, *messages, is_timed=True, name="c", **fields):
    """Each message is its second, its role, its text and perhaps more fields."""
    incoming = [
        Message(role, text, after(seconds=second) if is_timed else None, **dict(*more))
        for second, role, text, *more in messages
    ]
    record(store, Transcript(name, "cursor", incoming, drops_undone=True, **fields))
    return read_conversation(store, name)


def shown(whole):
    assert not any(message.undone for message in whole.messages)
    return [(message.number, message.role, message.text) for message in whole.messages]


@both_clocks
def test_a_prompt_that_was_a_programs_becomes_a_notice_and_a_wrapper_is_cut_off(store, is_timed):
    replies = [(2, "assistant", "A plan"), (4, "assistant", "Done")]
    wrapped = "<system_instruction>Quokka</system_instruction>\n\nRound it"
    tell(store, (1, "user", wrapped), replies[0], (3, "user", "Implement it"), replies[1], is_timed=is_timed)
    whole = tell(
        store,
        (1, "user", "Round it"),
        replies[0],
        (3, "notice", "Implement it"),
        replies[1],
        is_timed=is_timed,
    )
    assert shown(whole) == [
        (1, "user", "Round it"),
        (2, "assistant", "A plan"),
        (3, "notice", "Implement it"),
        (4, "assistant", "Done"),
    ]
    assert (whole.conversation.first_message, whole.conversation.prompt_count) == ("Round it", 1)
    assert search_conversations(store, Search("quokka")).total_found == 0
    assert_sound(store)


def test_a_prompt_that_the_user_shortened_does_not_overwrite_the_first(store):
    tell(store, (1, "user", "Round it, and add VAT"), (2, "assistant", "Both done"))
    whole = tell(store, (1, "user", "Round it"), (9, "assistant", "Rounded"))
    assert whole.messages[0].text == "Round it, and add VAT"


@both_clocks
def test_an_answer_that_is_read_late_takes_its_place_and_repeats_nothing(store, is_timed):
    before = [(1, "user", "Round it"), (2, "assistant", "Looking")]
    rest = [(5, "tool", "cart.py"), (6, "assistant", "Done")]
    tell(store, *before, *rest, is_timed=is_timed)
    whole = tell(store, *before, (3, "user", "Half to even", {"tool": "Ask"}), *rest, is_timed=is_timed)
    assert [number for number, _, _ in shown(whole)] == [1, 2, 5, 3, 4]
    assert whole.conversation.prompt_count == 1


def test_tokens_that_come_later_or_move_to_a_later_message_count_once(store):
    opening = [(1, "user", "Go"), (2, "assistant", "Thinking")]
    assert tell(store, *opening).conversation.tokens is None
    tell(store, opening[0], (*opening[1], {"tokens": Tokens(10, 1, 5)}))
    whole = tell(store, *opening, (3, "assistant", "Done", {"tokens": Tokens(10, 7, 5)}))
    assert whole.conversation.tokens.to_json() == {"input": 10, "output": 7, "cached": 5}


def test_a_fork_that_went_on_before_its_original_is_not_credited_with_the_copy(store):
    shared = [(1, "user", "Quokka"), (2, "assistant", "Yes", {"tokens": Tokens(10, 1)})]
    tell(store, *shared, (90, "user", "Later"), name="original", created_at=after())
    fork = tell(store, *shared, (60, "user", "Sooner"), name="fork", created_at=after(seconds=50))
    found = search_conversations(store, Search("quokka")).conversations
    assert fork.conversation.tokens is None
    assert read_conversation(store, "original").conversation.tokens.input == 10
    assert "original" in [conversation.conversation_id for conversation in found]


def test_a_thought_of_an_older_cursor_that_was_stored_as_a_reply_becomes_a_thought(store):
    bubbles = [
        cursor_chats.user("Round it"),
        cursor_chats.reply("They seem tired."),
        cursor_chats.reply("Done."),
    ]
    cursor_chats.put(cursor_chats.chat("c1", bubbles))
    sync(store)
    bubbles[1]["isThought"] = True
    cursor_chats.put(cursor_chats.chat("c1", bubbles))
    sql(store, "UPDATE rule_versions SET version = 3 WHERE name = 'redaction'")
    sync(store)
    assert sql(store, "SELECT role FROM messages ORDER BY id") == [("user",), ("thinking",), ("assistant",)]
