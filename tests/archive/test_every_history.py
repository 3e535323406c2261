"""Whatever happens to an agent's own history, ours only grows."""

import os
import random
from dataclasses import replace

import pytest

from cursor_chat_history.linker import History
from cursor_chat_history.readers import READERS, Report
from cursor_chat_history.store import conversation_commits, read_conversation
from support.claude_chats import after
from support.long_histories import Turn, save_history
from support.store_files import assert_sound
from support.syncing import sync

STEPS = int(os.environ.get("HISTORY_STEPS", 24))
every_reader = pytest.mark.parametrize("reader", READERS, ids=lambda reader: reader.name)


def turn(minute, prompt=None, reply=None):
    word = f"word{minute}"
    return Turn(word, minute, prompt or f"Please add {word}", reply or f"Added {word}.")


def messages(store, conversation_id):
    return read_conversation(store, conversation_id).messages


def stored(store, conversation_id):
    """Each message with its number, each line that it wrote, and each link."""
    said = messages(store, conversation_id)
    (result,) = conversation_commits(store, conversation_id).results
    return {
        *((m.number, m.role, m.text) for m in said),
        *((m.number, line) for m in said for edit in m.edits or () for line in edit.added),
        *(item.commit.commit_hash for item in result.commits),
    }


def cut_a_file(reader, rng, saved_at):
    """At any byte, as a crash would. A database is not left like that."""
    files = [file for file in sorted(reader.files(Report())) if file.path.endswith((".jsonl", ".json"))]
    if files:
        file = rng.choice(files)
        os.truncate(file.path, rng.randrange(file.size))
        os.utime(file.path, (saved_at.timestamp(), saved_at.timestamp()))


@every_reader
def test_no_message_or_link_is_lost_when_a_history_is_cut_rewritten_rewound_or_restored(reader, repo, store):
    rng = random.Random(f"{reader.name} {os.environ.get('HISTORY_SEED', '')}")
    repo.commit("Start", at=after(days=-1))
    turns, backups, read, commits, before = [], [], set(), set(), set()
    for minute in range(10, 10 * STEPS, 10):
        new = turn(minute, rng.choice([None, None, "go on"]), rng.choice([None, None, "Done."]))
        part = rng.randrange(len(turns) + 1)
        turns = rng.choice(
            [
                [*turns, new],
                [*turns, new],
                [*turns[:part], new],  # rewound, or begun again
                [*turns[part:], new],  # compacted
                turns[:part] or [new],  # cut
                rng.choice(backups or [[new]]),
            ]
        )
        backups.append(turns)
        conversation_id = save_history(reader, repo.path, turns, after(minutes=minute + 1))
        if new in turns:
            commits.add(repo.commit(new.word, {new.path: new.code}, at=after(minutes=minute + 2)))
        read.update(turns)
        sync(store, repo)
        if rng.random() < 0.25:
            cut_a_file(reader, rng, after(minutes=minute + 3))
            sync(store, repo)
        now = stored(store, conversation_id)
        assert before | commits <= now
        before = now

    said = messages(store, conversation_id)
    written = [edit.path for message in said for edit in message.edits or ()]
    assert sorted(written) == sorted(turn.path for turn in read), "each is stored once"
    assert sorted(message.number for message in said) == list(range(1, len(said) + 1))
    save_history(reader, repo.path, turns, after(days=1))
    sync(store)
    once = messages(store, conversation_id)
    with History(store.path, readers=[replace(reader, version=99)]) as history:
        history.sync()
    assert messages(store, conversation_id) == once
    assert_sound(store)


def prompts_after(store, reader, root, *versions):
    for hour, turns in enumerate(versions, start=1):
        conversation_id = save_history(reader, root, turns, after(hours=hour))
        sync(store)
    return [(m.text[-5:], bool(m.undone)) for m in messages(store, conversation_id) if m.role == "user"]


@pytest.mark.parametrize("reader", [r for r in READERS if not r.marks_undone], ids=lambda reader: reader.name)
def test_a_turn_that_another_replaced_is_undone_until_the_user_goes_back_to_it(reader, repo, store):
    first, second, third, fourth = (turn(minute, reply="Done.") for minute in range(1, 5))
    assert prompts_after(store, reader, repo.path, [first, second], [first, third]) == [
        ("word1", False),
        ("word2", True),
        ("word3", False),
    ]
    assert prompts_after(store, reader, repo.path, [first, second, fourth]) == [
        ("word1", False),
        ("word2", False),
        ("word3", True),
        ("word4", False),
    ]


@every_reader
def test_a_history_that_is_only_cut_compacted_or_restored_has_nothing_undone(reader, repo, store):
    turns = [turn(minute) for minute in range(1, 5)]
    found = prompts_after(store, reader, repo.path, turns[:3], turns[:1], turns[2:], turns[:2])
    assert found == [(f"word{n}", False) for n in range(1, 5)]


@every_reader
def test_a_beginning_that_turns_up_later_takes_its_place_and_new_numbers(reader, repo, store):
    turns = [turn(1), turn(2)]
    assert prompts_after(store, reader, repo.path, turns[1:], turns) == [("word1", False), ("word2", False)]
    conversation_id = save_history(reader, repo.path, turns, after(hours=3))
    assert [message.number for message in messages(store, conversation_id)] == [4, 5, 6, 1, 2, 3]
