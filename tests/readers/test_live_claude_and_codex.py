"""Homes that the real Claude Code and Codex wrote, with a scripted model."""

import json
import posixpath
import shutil

import pytest

from cursor_chat_history.readers import READERS, Report
from support.samples import SAMPLES, needs_samples

pytestmark = needs_samples


def read_home(home, name):
    """Each conversation's messages, in the order of their last prompts' text."""
    shutil.copytree(SAMPLES / "live" / name, home, dirs_exist_ok=True)
    (reader,) = [reader for reader in READERS if reader.name == name.partition("/")[0]]
    outcomes = [job.run() for job in reader.jobs(list(reader.files(Report())), Report())]
    assert not any(outcome.skipped for outcome in outcomes)
    conversations = [outcome.transcript.messages for outcome in outcomes if outcome.transcript]
    return sorted(conversations, key=lambda messages: prompts(messages)[-1:])


def prompts(messages):
    return [message.text for message in messages if message.role == "user"]


def written(messages):
    return [posixpath.basename(edit.path) for message in messages for edit in message.edits if edit.added]


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_a_session_with_every_kind_of_edit_a_subagent_and_a_commit(home, agent):
    fork, first, second = read_home(home, f"{agent}/turns")
    assert prompts(first) == [
        "Invoices are one cent off. Round each line, then commit.",
        "Now add a discount helper.",
    ]
    assert written(first) == ["cart.py", "money.py", "config.py", "tax.py", "test_cart.py", "discount.py"]
    assert [message.tool_kind for message in first if message.failed] == ["edit"]
    assert len([claim for message in first for claim in message.commits]) == 1
    assert [message.text for message in second if "history" in (message.tool or "")] == ["", "", ""]
    assert written(fork)[-1] == "shipping.py"


@pytest.mark.parametrize(
    "name",
    [
        "claude-code/hook-context",
        "claude-code/compact-rewind",
        "codex/compact-hook-context",
        "codex/plain-tools",
    ],
)
def test_no_hooks_text_summary_or_housekeeping_is_taken_for_a_prompt(home, name):
    for messages in read_home(home, name):
        assert any(message.tokens for message in messages)
        for prompt in prompts(messages):
            assert not any(sign in prompt for sign in ("MARK_", "Summary", "/compact", "/clear", "<"))


@pytest.mark.parametrize(("name", "word"), [("claude-code/compact-rewind", "c"), ("codex/rewind", "b")])
def test_only_the_rewound_turn_is_undone(home, name, word):
    undone = [message for messages in read_home(home, name) for message in messages if message.undone]
    assert (len(prompts(undone)), written(undone)) == (1, [f"helper_{word}.py"])


def test_codexs_tokens_add_up_to_its_own_record_of_each_call(home):
    messages = [message for conversation in read_home(home, "codex/turns") for message in conversation]
    lines = [json.loads(line) for file in home.rglob("*.jsonl") for line in file.read_text().splitlines()]
    recorded = [
        line["payload"]["usage"]["total_tokens"] for line in lines if line["type"] == "token_usage_record"
    ]
    counted = [message.tokens for message in messages if message.tokens]
    assert sum(tokens.input + tokens.output + tokens.cached for tokens in counted) == sum(recorded)
