"""A reading that goes on from a resume point gives what a whole reading would."""

import io
import json
import os
import random
import re
import shutil
from collections import Counter
from datetime import timedelta

import pytest

from cursor_chat_history.readers import READERS, Report
from cursor_chat_history.readers.formats.json_records import ANY_JSON, parse_lines
from support.claude_chats import ClaudeChat, after
from support.samples import SAMPLES, needs_samples

(READER,) = [reader for reader in READERS if reader.name == "claude-code"]


def only_job():
    (job,) = READER.jobs(sorted(READER.files(Report())), Report())
    return job


class Follower:
    """Reads a session as sync does, from the last point, and checks each reading against a whole one."""

    def __init__(self):
        self.point = None
        self.last = None

    def resumes(self):
        job = only_job()
        outcome = job.run(self.point)
        whole = job.run()
        assert (outcome.message_count, outcome.skipped) == (whole.message_count, whole.skipped)
        resumed = bool(outcome.transcript and outcome.transcript.continues)
        if resumed:
            assert_continues(self.last, outcome.transcript, whole.transcript)
        else:
            assert outcome == whole
        self.point = outcome.resume_point
        self.last = whole.transcript
        return resumed


def assert_continues(stored, end, whole):
    start = len(whole.messages) - len(end.messages)
    assert end.messages[0].role == "user"
    assert end.messages == whole.messages[start:]
    assert stored.messages[:start] == whole.messages[:start]
    assert (end.title, stored.title) == (None, whole.title)
    for name in ("workspace", "finished", "has_gaps", "updated_at"):
        assert getattr(end, name) == getattr(whole, name)
    for name in ("branch", "model", "ai_summary"):  # the store keeps these when a transcript is silent
        assert (getattr(end, name) or getattr(stored, name)) == getattr(whole, name)
    assert {*end.other_projects} <= {*whole.other_projects} <= {*stored.other_projects, *end.other_projects}


def snapshot(backups):
    tracked = {name: {"backupTime": time.isoformat(), "version": n} for name, (time, n) in backups.items()}
    return {"type": "file-history-snapshot", "snapshot": {"trackedFileBackups": tracked}}


@pytest.fixture
def chat(home):
    chat = ClaudeChat(home / "walrus", "session")
    return chat.prompt("First").title("Seals").write("a.py", "x = 1").finish("Wrote it.").prompt("Second")


@pytest.fixture
def follower(chat):
    follower = Follower()
    assert not follower.resumes()
    return follower


def test_a_new_turn_is_read_from_the_prompt_before_it(chat, follower):
    chat.cwd = chat.cwd / "inner"
    chat.finish("Yes.").prompt("Third").title("Seals")
    outcome = only_job().run(follower.point)
    assert [message.text for message in outcome.transcript.messages] == ["Second", "Yes.", "Third"]
    assert (outcome.message_count, outcome.transcript.workspace) == (6, chat.cwd.parent.as_posix())
    assert follower.resumes()
    assert [message.text for message in only_job().run(follower.point).transcript.messages] == ["Third"]


def test_a_point_is_short_and_holds_no_words_or_paths(chat):
    ClaudeChat(chat.cwd, chat.session, chat.now, "helper").say("Looking")
    chat.append(snapshot({"b.py": (chat.now, 1)})).at(after(minutes=1)).prompt("Third")
    point = only_job().run().resume_point
    assert len(point) < 250
    assert set(re.findall(r"[A-Za-z]{2,}", point)) <= {"ai", "title", "true", "false", "null"}


def test_subagents_wholly_before_or_after_the_point_do_not_stop_it(chat, follower):
    for name in ("one", "two"):
        chat.tool("Agent", {"description": name}, "Changed b.py")
        ClaudeChat(chat.cwd, chat.session, chat.now, name).write("b.py", name)
        assert follower.resumes()
        chat.at(chat.now + timedelta(minutes=1)).prompt("Next")
        assert follower.resumes()


def test_half_a_line_is_read_once_it_is_whole(chat, follower):
    written = chat.finish("Yes.").file.read_bytes()
    for size in (len(written) - 20, len(written)):
        chat.file.write_bytes(written[:size])
        assert follower.resumes()
    assert follower.last.messages[-1].text == "Yes."


def test_the_rest_of_a_line_that_comes_during_a_reading_is_not_taken_for_damage():
    class Racing(io.BytesIO):
        def readline(self, limit):
            return super().readline(12)

    report = Report()
    assert list(parse_lines(Racing(b'{"a": 1}\n{"text": "long"}\n{}\n'), ANY_JSON, report)) == [{"a": 1}]
    assert report.skipped == {}


def rewind_to_the_start(chat):
    chat.last = json.loads(chat.file.read_text().splitlines()[0])["parentUuid"]
    chat.prompt("Again")


CHANGES = {
    "cut": lambda chat: chat.file.write_bytes(chat.file.read_bytes()[:-5]),
    "changed in place": lambda chat: chat.file.write_text(chat.file.read_text().replace("x = 1", "x = 2")),
    "rewound": rewind_to_the_start,
    "renamed": lambda chat: chat.title("Otters"),
    "late result": lambda chat: chat.record("user", [{"type": "tool_result", "tool_use_id": "old"}]),
    "old subagent": lambda chat: ClaudeChat(chat.cwd, chat.session, subagent="late").say("Early on"),
    "old backup": lambda chat: chat.append(snapshot({"b.py": (after(hours=-1), 3)})),
    "copied": lambda chat: shutil.copytree(chat.file.parent, chat.file.parent.with_name("other")),
}


@pytest.mark.parametrize("change", CHANGES)
def test_what_reaches_before_the_point_has_the_whole_read(chat, follower, change):
    CHANGES[change](chat)
    assert not follower.resumes()


def subagent_of(chat):
    return ClaudeChat(chat.cwd, chat.session, chat.now, "helper")


def remove_subagents(chat):
    shutil.rmtree(chat.file.with_suffix(""))


def prompt_with_no_parent(chat):
    return chat.append(
        {
            "type": "user",
            "uuid": "loose",
            "cwd": str(chat.cwd),
            "timestamp": after(minutes=1).isoformat(),
            "message": {"content": "Third"},
        }
    )


# What is written before a point is left, and what is written after it.
CROSSINGS = {
    "a summary's leaf comes": (
        lambda chat: chat.append({"type": "summary", "summary": "Otters", "leafUuid": "x"}).prompt("Third"),
        lambda chat: chat.record("assistant", "Yes.", uuid="x"),
    ),
    "an edit explains a backup": (
        lambda chat: chat.append(snapshot({"b.py": (chat.now, 1)})).prompt("Third"),
        lambda chat: chat.write("b.py", "y = 2"),
    ),
    "a backup predates the prompt": (
        lambda chat: chat.prompt("Third"),
        lambda chat: chat.append(snapshot({"b.py": (after(seconds=2), 1)})).write("b.py", "y = 2"),
    ),
    "the prompt names no folder": (
        lambda chat: chat.record("user", "Third", cwd=None),
        lambda chat: chat.say("Yes."),
    ),
    "the prompt names no parent": (prompt_with_no_parent, rewind_to_the_start),
    "a subagent's file ends a turn": (
        lambda chat: subagent_of(chat).append({"type": "system", "subtype": "turn_duration"}),
        lambda chat: chat.say("Yes."),
    ),
    "a subagent goes on": (
        lambda chat: (subagent_of(chat).say("Looking"), chat.at(after(minutes=1)).prompt("Third")),
        lambda chat: subagent_of(chat).say("Found it"),
    ),
    "the only subagent goes": (
        lambda chat: subagent_of(chat.tool("Agent", {}, "Changed b.py").prompt("Third")).say("Looking"),
        remove_subagents,
    ),
}


@pytest.mark.parametrize("crossing", CROSSINGS)
def test_what_crosses_the_point_has_the_whole_read(chat, crossing):
    follower = Follower()
    for write in CROSSINGS[crossing]:
        write(chat)
        assert not follower.resumes()


def test_a_point_that_is_damaged_or_another_sessions_has_the_whole_read(chat, follower):
    whole = only_job().run()
    for point in ("", "[]", "\ud83d", follower.point[:-1], follower.point.replace("false", "true")):
        assert only_job().run(point) == whole
    chat.file.rename(chat.file.with_name("fork.jsonl"))
    assert not follower.resumes()


class RandomSession:
    """Writes one record at each step, mostly as Claude Code would and sometimes as it should not."""

    def __init__(self, home, rng):
        self.rng = rng
        self.workspace = home / "shop"
        self.chat = ClaudeChat(self.workspace, "session")
        self.ids = [None]
        self.prompt_parents = [None]
        self.calls = []
        self.backups = {}
        self.subagent = 0

    def step(self):
        weights = {
            self.prompt: 14,
            self.reply: 8,
            self.call: 10,
            self.subagent_record: 5,
            self.back_up: 4,
            self.compact: 1,
            self.rewind: 2,
            self.title: 2,
            self.attach: 2,
            self.queue: 4,
            self.notice: 2,
            self.oddity: 4,
        }
        if self.calls and self.rng.random() < 0.7:
            self.result()
        else:
            self.rng.choices(list(weights), list(weights.values()))[0]()
        self.ids.append(self.chat.last)

    def name(self):
        return f"{self.rng.choice('abcd')}.py"

    def prompt(self):
        self.prompt_parents.append(self.chat.last)
        if self.rng.random() < 0.8:
            self.subagent += 1
        self.chat.prompt(f"Prompt {len(self.ids)}")

    def reply(self):
        self.chat.finish(f"Reply {len(self.ids)}")

    def call_block(self):
        name, arguments = self.rng.choice(
            [
                ("Write", {"file_path": self.name(), "content": "x = 1"}),
                ("Bash", {"command": f"rm {self.name()} && git commit -m Done"}),
                ("Agent", {"description": "Look"}),
            ]
        )
        self.calls.append(f"call{len(self.ids)}")
        return [{"type": "tool_use", "id": self.calls[-1], "name": name, "input": arguments}]

    def call(self):
        self.chat.record("assistant", self.call_block())

    def result(self):
        block = {"type": "tool_result", "tool_use_id": self.calls.pop(), "content": "Changed e.py"}
        self.chat.record("user", [block | {"is_error": self.rng.random() < 0.2}])

    def subagent_record(self):
        chat = self.chat
        name = f"s{self.subagent}"
        chat.now += timedelta(seconds=1)
        time = chat.now + timedelta(seconds=self.rng.choice([0, 0, 0, 0, -5, 5]))
        content = self.rng.choice([self.call_block, lambda: "Looking", lambda: [{"type": "hologram"}]])()
        record = {"type": "assistant", "uuid": f"sub{len(self.ids)}", "message": {"content": content}}
        record |= {"timestamp": time.isoformat(), "isSidechain": True, "agentId": name}
        if self.rng.random() < 0.95:
            record["cwd"] = str(chat.cwd)
        layout = self.rng.choice(["file", "file", "inline", "relayed", "both"])
        if layout in ("file", "both"):
            ClaudeChat(self.workspace, chat.session, subagent=name).append(record)
        if layout == "inline":
            chat.append(record)
        if layout in ("relayed", "both"):
            data = {"type": "agent_progress", "agentId": name, "message": record}
            chat.append({"type": "progress", "cwd": str(chat.cwd), "data": data})

    def back_up(self):
        time = self.chat.now + timedelta(seconds=self.rng.choice([0, 0, 0, -4, 4, -999]))
        self.backups[self.name()] = (time, self.rng.choice([1, 2, 2]))
        self.chat.append(snapshot(self.backups))

    def compact(self):
        boundary = f"boundary{len(self.ids)}"
        record = {"type": "system", "uuid": boundary, "parentUuid": None, "logicalParentUuid": self.chat.last}
        self.chat.append(record).last = boundary
        self.chat.record("user", f"Summary {len(self.ids)}", isCompactSummary=True)

    def rewind(self):
        self.chat.last = self.rng.choice(self.rng.choice([self.prompt_parents[-3:], self.ids]))
        self.rng.choice([self.prompt, self.prompt, self.reply])()

    def title(self):
        title = self.rng.choice(["Seals", "Otters"])
        leaf = self.rng.choice([self.chat.last, f"sub{len(self.ids) + 3}", f"boundary{len(self.ids) + 3}"])
        kind = self.rng.choice(["ai-title", "custom-title", "summary", "summary", "summary"])
        self.chat.append({"type": kind, "aiTitle": title, "summary": title, "leafUuid": leaf})

    def attach(self):
        kind = self.rng.choice(["file", "queued_command"])
        attachment = {"type": kind, "filename": self.name(), "prompt": "And test it"}
        self.chat.append(
            {"type": "attachment", "timestamp": self.chat.now.isoformat(), "attachment": attachment}
        )

    def queue(self):
        operation = self.rng.choice(["enqueue", "enqueue", "remove", "remove", "dequeue", "popAll"])
        self.chat.queue(operation, "And test it" if operation == "enqueue" else None)

    def notice(self):
        self.chat.prompt(self.rng.choice(["/clear", "<teammate-message>Idle</teammate-message>"]))

    def oddity(self):
        chat = self.chat
        written = chat.file.read_bytes()
        oddities = [
            lambda: chat.file.write_bytes(written[: self.rng.randrange(len(written) + 1)]),
            lambda: chat.file.write_bytes(written[:-1]),
            lambda: chat.file.write_bytes(written + b'{"type": "user", "mess'),
            lambda: chat.file.write_bytes(written + b"damage\n"),
            lambda: chat.file.write_bytes(written + self.rng.choice(written.splitlines(True) or [b""])),
            lambda: chat.append({"type": "hologram"}),
            lambda: chat.append({"type": "system", "subtype": "turn_duration"}),
            lambda: chat.record(
                "user", "From nowhere", **{self.rng.choice(["cwd", "timestamp", "uuid"]): None}
            ),
            lambda: chat.at(chat.now - timedelta(seconds=3)),
            lambda: setattr(chat, "cwd", chat.cwd / "inner"),
            lambda: shutil.rmtree(chat.file.with_suffix(""), ignore_errors=True),
        ]
        self.rng.choice(oddities)()


def test_any_session_reads_the_same_resumed_as_whole(home):
    resumed = Counter()
    for seed in range(int(os.environ.get("RANDOM_SESSIONS", 60))):
        shutil.rmtree(home / ".claude", ignore_errors=True)
        session = RandomSession(home, random.Random(seed))
        session.prompt()
        follower = Follower()
        for _ in range(40):
            session.step()
            if session.rng.random() < 0.7:
                resumed[follower.resumes()] += 1
    assert resumed[True] > resumed.total() / 3
    assert resumed[False] > resumed.total() / 10


@needs_samples
@pytest.mark.parametrize("name", ["v1.0-commits-rebase-rejected-edits", "v2.0-writes-snapshots"])
def test_a_real_transcript_cut_anywhere_reads_the_same_resumed_as_whole(home, name):
    written = (SAMPLES / "claude-code" / f"{name}.jsonl").read_bytes()
    file = ClaudeChat(home, "session").file
    follower = Follower()
    resumed = 0
    for size in sorted(random.Random(name).sample(range(len(written)), 20)):
        file.write_bytes(written[:size])
        resumed += follower.resumes()
    assert resumed > 10
