"""The names of Cursor's transcripts, and the thoughts in those that are plain text."""

import json

import pytest

from cursor_chat_history.readers import READERS
from support.reading import read_all

(READER,) = (reader for reader in READERS if reader.name == "cursor-transcripts")


def save(home, name, text):
    path = home / ".cursor/projects/w-app/agent-transcripts" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def prompt_line(text):
    return json.dumps({"role": "user", "message": {"content": f"<user_query>{text}</user_query>"}}) + "\n"


def test_a_file_named_transcript_has_its_folders_id(home):
    save(home, "one/transcript.jsonl", prompt_line("First"))
    save(home, "one/subagents/helper.jsonl", prompt_line("Look"))
    save(home, "two/transcript.jsonl", prompt_line("Second"))
    found, _ = read_all(READER)
    texts = {name: [message.text for message in chat.messages] for name, chat in found.items()}
    assert texts == {"one": ["First", "Look"], "two": ["Second"]}


@pytest.mark.parametrize("reply", ["", "I will read it.\n\nThen:\n- one\nAnd more.", "- Fixed it"])
@pytest.mark.parametrize(
    "thought",
    [
        "It is off.",
        "It is off.\n\nPerhaps the table.\n\nOr the tax.",
        "I need to:\n1. Read it\n   closely\n2. Mend it\n\nThat is all.",
        "It has:\n```\na = 1\nb = 2\n```\n\nSo it is off.",
        "**Planning**\n\nI should look first.",
    ],
)
def test_a_thought_runs_on_until_a_single_line_break(home, thought, reply):
    save(home, "c.txt", f"user:\nFix it\n\nassistant:\n[Thinking] {thought}\n{reply}\n[Tool call] Read\n")
    messages = read_all(READER)[0]["c"].messages
    thinking = " ".join(message.text for message in messages if message.role == "thinking")
    assert thinking.split() == thought.split()
    assert "".join(message.text for message in messages if message.role == "assistant") == reply
