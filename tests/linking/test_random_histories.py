"""In any history, no line is credited to the wrong conversation, and every interface gives the same fate."""

import os

import pytest

from cursor_chat_history.cli.wiring import users_history
from cursor_chat_history.linker import Target
from cursor_chat_history.store.read.conversations import conversation_key
from cursor_chat_history.web.data.conversation import edit_fates
from cursor_chat_history.web.data.projects import list_projects
from support.random_histories import RandomHistory
from support.tool_calls import data

WITH_EQUAL_LINES = (76, 186)
"""In these, equal lines move together, and a line of a discarded edit comes from another file."""
SEEDS = sorted({*range(int(os.environ.get("HISTORIES", "8"))), *WITH_EQUAL_LINES})


def claims(context):
    """Give, for each line, the conversation that is said to have written it, and in which form."""
    return [
        (origin.conversation_id, origin.wrote_as)
        if origin.evidence in ("wrote", "adjusted")
        else (None, None)
        for origin in context.lines
        for _ in range(origin.start_line, origin.end_line + 1)
    ]


@pytest.mark.parametrize("seed", SEEDS)
def test_every_line_has_its_true_writer_and_every_conversation_one_true_fate(repo, store, seed):
    made = RandomHistory(repo, seed).run(steps=12)
    folder = str(repo.path)
    told = {chat.id: {} for chat in made.chats}

    def note(interface, rows):
        for row in rows:
            if row.fate:
                told[row.conversation_id][interface] = row.fate

    with users_history() as history:
        history.sync(folder)
        for path, lines in made.files.items():
            by_line = history.why(Target.parse(f"{path}:1-{len(lines)}", folder)).context
            for line, claim in zip(lines, claims(by_line), strict=True):
                # Git cannot always tell which of two equal lines is which, and then silence is right.
                may_be_silent = "site_url" in line.text and claim == (None, None)
                assert may_be_silent or claim == (line.writer, line.wrote_as), (path, line)
            whole = history.why(Target.parse(path, folder), limit=100).context
            counted = {item.conversation.conversation_id: item.lines_present for item in whole.conversations}
            for chat in made.chats:
                assert (counted.get(chat.id) or 0) == claims(by_line).count((chat.id, None)), (path, chat.id)
            note(f"lines of {path}", (item.conversation for item in by_line.conversations))
            note(path, (item.conversation for item in whole.conversations))
        for commit in made.commits.values():
            note(commit, (item.conversation for item in history.why_commit(commit, folder).conversations))
        for chat in made.chats:
            told[chat.id]["show"] = history.fate_of(chat.id, folder)
            edits = edit_fates(store, list_projects(store, folder), conversation_key(store, chat.id), [2])
            (told[chat.id]["page"],) = (edit.fate for edit in edits.values())
    for result in data("list_conversation_commits", {"projectPath": folder, "limit": 50})["results"]:
        told[result["conversation"]["conversationId"]]["tool"] = result["conversation"]["fate"]

    for chat in made.chats:
        assert set(told[chat.id].values()) == {made.fate_of(chat)}, (chat.id, told[chat.id])
