"""Home folders that the real Copilot CLI, Gemini CLI and OpenCode wrote give the values in their notes."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import PurePosixPath

import pytest

from cursor_chat_history.store import Search, search_conversations
from support.reading import read_all
from support.samples import SAMPLES, needs_samples
from support.short_histories import BY_NAME
from support.syncing import sync

pytestmark = needs_samples
FIRST = "Invoices are one cent off. Round each line, then commit."
SECOND = "Now add a discount helper."
WHY = "Why does the cart round each line?"
TIMEOUT = "Please raise the timeout."


def helpers(letters):
    return [f"Add helper {letter} now" for letter in letters]


PROMPTS = {
    "copilot-cli/turns": [[FIRST, SECOND], [WHY]],
    "copilot-cli/hook-context": [[TIMEOUT]],
    "copilot-cli/compact-fork-rewind": [helpers("abc"), helpers("abcdf")],
    "gemini-cli/turns": [[FIRST, SECOND], [WHY]],
    "gemini-cli/hook-context": [[TIMEOUT]],
    "gemini-cli/compress-rewind": [[*helpers("ab"), "Commit it now", *helpers("cdefg")]],
    "opencode/turns": [[FIRST, SECOND], [FIRST, SECOND, "In this fork, add a shipping helper."], [WHY]],
    "opencode/hook-context": [[TIMEOUT]],
    "opencode/compact-undo": [helpers("abce")],
}


def move_in(name, home):
    """Make the sample our home, and return its reader."""
    sample = SAMPLES / "live" / name
    for file in filter(lambda path: path.is_file(), sample.rglob("*")):
        if file.suffix == ".sql":
            (home / ".local/share/opencode").mkdir(parents=True)
            with closing(sqlite3.connect(home / ".local/share/opencode/opencode.db")) as database:
                database.executescript(file.read_text(encoding="utf-8"))
        else:
            target = home / file.relative_to(sample)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
    return BY_NAME[sample.parent.name]


def texts(transcript, role):
    return [message.text for message in transcript.messages if message.role == role]


@pytest.mark.parametrize("name", PROMPTS)
def test_a_home_gives_the_prompts_that_were_typed_and_nothing_is_skipped(name, home):
    found, report = read_all(move_in(name, home))
    assert (report.problems, report.skipped) == ([], {})
    assert sorted(texts(transcript, "user") for transcript in found.values()) == PROMPTS[name]
    assert {transcript.workspace for transcript in found.values()} == {"/home/dev/shop"}
    messages = [message for transcript in found.values() for message in transcript.messages]
    assert not any("MARK_" in message.text + message.output for message in messages)
    # The scripted model wrote ten tokens each time, and either called one tool or replied.
    assert {message.tokens.output for message in messages if message.tokens} == {10}


@pytest.mark.parametrize(
    "name", ["copilot-cli/compact-fork-rewind", "gemini-cli/compress-rewind", "opencode/compact-undo"]
)
def test_a_compaction_is_one_notice_and_each_helper_is_written_once(name, home):
    for transcript in read_all(move_in(name, home))[0].values():
        assert texts(transcript, "notice") == ["Summary: helpers were added."]
        written = [PurePosixPath(edit.path).stem for message in transcript.messages for edit in message.edits]
        assert helpers(stem[-1] for stem in written) == [
            text for text in texts(transcript, "user") if "helper" in text
        ]


def test_the_turn_that_was_rewound_in_gemini_is_undone(home):
    (transcript,) = read_all(move_in("gemini-cli/compress-rewind", home))[0].values()
    assert [m.text for m in transcript.messages if m.undone and m.role == "user"] == helpers("f")


@pytest.mark.parametrize(
    ("name", "commit"), [("copilot-cli", "d9c780b"), ("gemini-cli", "66e486a"), ("opencode", "5a619c6")]
)
def test_the_long_session_has_its_edits_its_failure_its_subagent_and_its_commit(name, commit, home):
    reader = move_in(f"{name}/turns", home)
    report = read_all(reader)[1]
    transcripts = [job.run().transcript for job in reader.jobs(sorted(reader.files(report)), report)]
    (messages,) = [each.messages for each in transcripts if texts(each, "user") == [FIRST, SECOND]]
    edited = {PurePosixPath(edit.path).name: bool(m.subagent) for m in messages for edit in m.edits}
    assert (
        edited.items() >= {"cart.py": False, "money.py": False, "tax.py": False, "test_cart.py": True}.items()
    )
    assert [m.tool_kind for m in messages if m.failed] == ["edit"]
    assert [claim.hash for m in messages for claim in m.commits] == [commit]
    assert sum(bool(m.tokens) for m in messages) == 13


@pytest.mark.parametrize(
    ("name", "words", "original"),
    [
        ("copilot-cli/compact-fork-rewind", "helper_b", "copilot:e043e09f-9dd8-4094-8213-7a6e203122e0"),
        ("opencode/turns", "Invoices", "opencode:ses_d344ebd2affe1vl2omdjUa5Vjd"),
    ],
)
def test_what_a_fork_copied_is_found_only_in_the_original(name, words, original, home, store):
    move_in(name, home)
    sync(store)
    found = search_conversations(store, Search(words)).conversations
    assert [conversation.conversation_id for conversation in found] == [original]
