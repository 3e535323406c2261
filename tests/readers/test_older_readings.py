"""A conversation that an older reader stored is corrected in place, with nothing lost or doubled."""

import json
from datetime import datetime

import pytest

from cursor_chat_history.store import Edit, Message, Transcript, record
from support.agent_histories import STAMP, codex_rollout
from support.hooking import cursor_edit, fire
from support.store_files import sql
from support.syncing import sync

ASKED = Message("user", "Fix it")


def save(home, name, text):
    path = home / ".cursor/projects/w-app/agent-transcripts" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def said(store):
    return sql(store, "SELECT role, text FROM messages WHERE NOT undone ORDER BY position")


@pytest.mark.parametrize("reply", ["", "I will look."])
def test_a_thought_that_was_taken_for_the_reply(store, home, reply):
    below = Message("assistant", f"Or the tax.\n{reply}".strip())
    record(store, Transcript("c", "cursor", [ASKED, Message("thinking", "It is off."), below]))
    save(home, "c.txt", f"user:\nFix it\n\nassistant:\n[Thinking] It is off.\n\nOr the tax.\n{reply}\n")
    sync(store)
    thought = [("user", "Fix it"), ("thinking", "It is off."), ("thinking", "Or the tax.")]
    assert said(store) == thought + [("assistant", reply)] * bool(reply)


@pytest.mark.parametrize("heading", ["## My request for Codex:", "## My request:"])
def test_a_prompt_that_had_lost_its_comments_or_kept_its_context(store, heading):
    sent = f"# Diff comments:\n\n## Comment 1\nFile: a.py\nComment:\nToo slow.\n\n{heading}\nFix it"
    kept = Message("user", "Fix it" if "Codex" in heading else sent, datetime.fromisoformat(STAMP))
    record(store, Transcript("codex:t", "codex", [kept]))
    codex_rollout("t", "/w", [("event_msg", {"type": "user_message", "message": sent})])
    sync(store)
    assert said(store) == [("user", "Too slow.\n\nFix it")]


@pytest.mark.parametrize("has_more", [False, True])
def test_a_chat_that_was_named_transcript_goes_unless_only_it_has_some_words(store, home, has_more):
    lost = [Message("user", "Only here")] * has_more
    record(store, Transcript("transcript", "cursor", [ASKED, *lost]))
    save(home, "c/transcript.jsonl", json.dumps({"role": "user", "message": {"content": "Fix it"}}) + "\n")
    sync(store)
    ids = sql(store, "SELECT conversation_id FROM conversations ORDER BY 1")
    assert ids == [("c",)] + [("transcript",)] * has_more


def test_an_edit_that_turns_out_to_have_failed(store):
    tried = Message("tool", "/w/a.py", tool_kind="edit", edits=[Edit("/w/a.py", ["rate = 2"])])
    failed = Message("tool", "/w/a.py", tool_kind="edit", output="It was found twice", failed=True)
    for call in (tried, failed):
        record(store, Transcript("c", "cursor", [ASKED, call]))
    assert (len(said(store)), sql(store, "SELECT added FROM edits")) == (2, [])


def test_a_hooks_whole_line_and_the_transcripts_part_of_it_are_one_edit(store, repo):
    repo.write("a.py", "retry_delay = 95  # seconds\n")
    fire(cursor_edit(repo.path, "a.py", "30", "95"))
    sync(store)
    edit = Edit(f"{repo.path.as_posix()}/a.py", ["delay = 95"], ["delay = 30"])
    record(
        store, Transcript("c1", "cursor", [ASKED, Message("tool", "a.py", tool_kind="edit", edits=[edit])])
    )
    assert sql(store, "SELECT count(*) FROM edits") == [(1,)]
