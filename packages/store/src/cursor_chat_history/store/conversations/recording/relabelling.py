"""Messages that we hold as somebody's words, and that a better reader knows for a notice or a thought."""

from typing import NamedTuple

from cursor_chat_history.store.conversations.recording.extents import Extent
from cursor_chat_history.store.conversations.recording.messages import rewrite_text
from cursor_chat_history.store.conversations.recording.preparing import PreparedTranscript
from cursor_chat_history.store.database.tables.conversations import Message
from cursor_chat_history.store.database.writing import Writing


class _Prompt(NamedTuple):
    id: int
    role: str
    time: int | None
    subagent: str | None
    text: str


def relabel_prompts(writing: Writing, extent: Extent, prepared: PreparedTranscript) -> None:
    """Make each such prompt what the transcript now says it is, in its place."""
    held = extent.digests(writing)
    unheld = [
        index
        for index, message in enumerate(prepared.transcript.messages)
        if message.role in ("user", "notice", "thinking") and prepared.outlines[index].digest not in held
    ]
    if not unheld:
        return
    prompts = writing.rows(
        _Prompt,
        """SELECT id, role, iif(time_inferred, NULL, time) AS time, subagent, text
        FROM messages
        WHERE id BETWEEN :first AND :last AND role IN ('user', 'assistant') AND digest NOT IN :told
        ORDER BY position""",
        first=extent.first_id,
        last=extent.last_id,
        told={outline.digest for outline in prepared.outlines},
    )
    for index in unheld:
        prompt = next((prompt for prompt in prompts if _is_told_anew(prompt, prepared, index)), None)
        if prompt:
            prompts.remove(prompt)
            _relabel(writing, prompt, prepared, index)


def _is_told_anew(prompt: _Prompt, prepared: PreparedTranscript, index: int) -> bool:
    outline = prepared.outlines[index]
    text = prepared.text(index)
    if (prompt.time, prompt.subagent) != (outline.time, outline.subagent) or not text:
        return False
    if prepared.transcript.messages[index].role != "user":
        return prompt.text == text
    return prompt.role == "user" and _is_wrapping_of(prompt.text, text)


def _is_wrapping_of(whole: str, words: str) -> bool:
    """Only a program's tagged blocks may go. A prompt that the user shortened is another prompt."""
    before, found, after = whole.rpartition(words)
    around = f"{before}{after}".strip()
    return bool(found) and around.startswith("<") and around.endswith(">")


def _relabel(writing: Writing, prompt: _Prompt, prepared: PreparedTranscript, index: int) -> None:
    role = prepared.transcript.messages[index].role
    writing.change(Message, prompt.id, role=role, digest=prepared.outlines[index].digest)
    rewrite_text(writing, prompt.id, prepared.text(index))
