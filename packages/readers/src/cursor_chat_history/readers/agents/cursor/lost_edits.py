"""Taking an edit's lines from the chat's transcript, when the editor's database no longer has them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cursor_chat_history.readers.agents.cursor.transcript_files import read_chat
from cursor_chat_history.readers.agents.cursor.transcripts import messages_of
from cursor_chat_history.readers.formats.report import Report, UnreadableSourceError
from cursor_chat_history.store import Edit, Message, Transcript


class _Attempt(NamedTuple):
    prompt: str
    """The one that opened its turn."""
    message: Message
    edit: Edit | None
    """None if the call failed."""


def fill_lost_edits(chat: Transcript, transcript_path: str) -> None:
    """Give lines to the edits that have none, where it is certain which of the transcript's each one is.

    The two share no ids. So a file's edits are paired in order, if both have equally many in the whole
    chat or in one turn.
    """
    if not has_lost_edits(chat.messages):
        return
    try:
        written = _attempts_by_file(messages_of(read_chat(transcript_path, Report()), chat.workspace))
    except (OSError, UnreadableSourceError):
        return  # the reader of transcripts opens the same file, and reports it
    for path, ours in _attempts_by_file(chat.messages).items():
        theirs = written.get(path, [])
        if len(ours) == len(theirs):
            _fill(ours, theirs)
            continue
        for prompt in {attempt.prompt for attempt in ours}:
            _fill(_in_turn(ours, prompt), _in_turn(theirs, prompt))


def has_lost_edits(messages: Iterable[Message]) -> bool:
    return any(_is_lost(edit) for message in messages for edit in message.edits)


def _is_lost(edit: Edit) -> bool:
    return edit.action != "delete" and not (edit.added or edit.removed or edit.before or edit.after)


def _attempts_by_file(messages: Iterable[Message]) -> dict[str, list[_Attempt]]:
    """Calls that failed are among them, since a transcript cannot tell those from the others."""
    attempts = defaultdict(list)
    prompt = ""
    for message in messages:
        if message.role in ("user", "notice") and not message.tool:
            prompt = message.text
        elif message.tool_kind == "edit" and not message.edits:
            attempts[message.text].append(_Attempt(prompt, message, None))
        for edit in message.edits:
            attempts[edit.path].append(_Attempt(prompt, message, edit))
    return attempts


def _in_turn(attempts: Iterable[_Attempt], prompt: str) -> list[_Attempt]:
    return [attempt for attempt in attempts if attempt.prompt == prompt]


def _fill(ours: Sequence[_Attempt], theirs: Sequence[_Attempt]) -> None:
    if len(ours) != len(theirs):
        return
    for our, their in zip(ours, theirs, strict=True):
        if our.edit and their.edit and _is_lost(our.edit) and their.edit.action != "delete":
            our.message.edits = [their.edit if edit is our.edit else edit for edit in our.message.edits]
