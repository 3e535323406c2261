"""A long chat in Cursor's editor is read from near its end, and stored as if it were read whole."""

import random

import pytest

from cursor_chat_history.readers import READERS, Report
from cursor_chat_history.store import Store
from support.cursor_chats import chat, put, replace, reply, tool, user
from support.store_files import assert_sound, contents, sql
from support.syncing import sync

(READER,) = [reader for reader in READERS if reader.name == "cursor-editor"]


class LongChat:
    """Writes only the rows that have changed, as Cursor does."""

    def __init__(self, store, folder):
        self.store = store
        self.folder = folder
        self.bubbles = []
        self.fields = {"name": "Rates"}
        self.written = {}
        for _ in range(60):
            self.turn()
        self.save()
        sync(store)

    def turn(self):
        n = len(self.bubbles)
        file = f"{self.folder}/part{n % 7}.py"
        self.bubbles += [
            user("Go on"),
            tool("read_file", {"targetFile": file}),
            replace(file, f"old_rate_{n} = 1", f"new_rate_{n} = 2"),
            reply(f"Changed rate {n}.\n\n```py\nrate({n})\n```"),
        ]

    def save(self):
        rows = chat("long", self.bubbles, self.folder, **self.fields)
        put({key: row for key, row in rows.items() if self.written.get(key) != row})
        self.written = rows

    def resumes(self):
        """Save and sync, and tell whether that read only the end."""
        self.save()
        ((point,),) = sql(self.store, "SELECT resume_point FROM source_entries")
        (job,) = READER.jobs(sorted(READER.files(Report())), Report())
        end, whole = job.run(point), job.run()
        assert (end.message_count, end.skipped) == (whole.message_count, whole.skipped)
        assert end.transcript.messages == whole.transcript.messages[-len(end.transcript.messages) :]
        sync(self.store)
        return end.transcript.continues


def figures(store):
    counts = "prompt_count, reply_count, tool_call_count, code_block_count, size, summary, searchable_text"
    mentions = (
        "SELECT name, kind, mentions FROM conversation_files JOIN files ON key = file_key ORDER BY 1, 2"
    )
    return contents(store), sql(store, f"SELECT {counts} FROM conversations"), sql(store, mentions)


@pytest.fixture
def long(store, home):
    return LongChat(store, home.as_posix())


@pytest.mark.parametrize("seed", range(3))
def test_a_chat_read_piece_by_piece_is_the_chat_read_once(long, store, tmp_path, seed):
    chance = random.Random(seed)
    for _ in range(12):
        for _ in range(chance.choice([0, 1, 20])):
            long.turn()
        long.bubbles += chance.choice([[user("And this?")], [reply("Thinking aloud")], [{"type": "odd"}]])
        assert long.resumes()
        long.bubbles.append(reply("Half"))
        assert long.resumes()
        long.bubbles[-1] = reply("Half, and the rest")
        assert long.resumes()
    with Store.open(tmp_path / "once.sqlite") as once:
        sync(once)
        assert figures(store) == figures(once)
    assert_sound(store)


def test_a_rewind_near_the_end_undoes_only_what_was_taken_back(long, store):
    long.bubbles[-4:] = [user("No, another way", createdAt="2026-03-03T09:00:00Z")]
    assert long.resumes()
    assert sql(store, "SELECT count(*) FROM messages WHERE undone") == [(4,)]
    assert sql(store, "SELECT prompt_count FROM conversations") == [(60,)]


def test_a_rewind_to_before_the_point_has_it_read_whole(long, store):
    long.bubbles[8:] = [user("Begin again", createdAt="2026-03-03T09:00:00Z")]
    assert not long.resumes()
    assert sql(store, "SELECT count(*) FROM messages WHERE NOT undone") == [(9,)]


def test_a_bubble_that_is_replaced_far_back_has_it_read_whole(long, store):
    long.bubbles[3] = reply(long.bubbles[3]["text"] + "\n\nAnd one more thing.")
    assert not long.resumes()
    assert sql(store, "SELECT count(*) FROM messages WHERE text LIKE '%one more thing.'") == [(1,)]


def test_a_new_title_has_it_read_whole(long, store):
    long.fields["name"] = "Tariffs"
    assert not long.resumes()
    assert sql(store, "SELECT title FROM conversations") == [("Tariffs",)]


def test_it_is_read_whole_while_a_rejected_hunk_is_near_its_end(long, store):
    long.turn()
    hunk = {"fate": "rejected", "removedLines": ["old_rate_240 = 1"], "addedLines": ["new_rate_240 = 2"]}
    put({"codeBlockPartialInlineDiffFates:long:1": {"fates": [hunk]}})
    assert not long.resumes()
    for _ in range(20):
        long.turn()
    assert not long.resumes()
    long.turn()
    assert long.resumes()
    assert sql(store, "SELECT count(*) FROM edits WHERE added LIKE '%rate_240%'") == [(0,)]


def test_a_subagent_of_long_ago_is_not_read_again(long):
    put(chat("helper", [reply("Looked around")], subagentInfo={"parentComposerId": "long"}))
    assert not long.resumes()
    long.turn()
    assert long.resumes()
