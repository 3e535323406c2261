"""What the person said in a `user` record of Gemini CLI, which also has results and added context there."""

from collections.abc import Iterator

from cursor_chat_history.readers.agents.common.prompts import IMAGE, prompt
from cursor_chat_history.readers.agents.gemini_cli import wire
from cursor_chat_history.readers.agents.gemini_cli.log import shown_text
from cursor_chat_history.readers.formats import tagged_text
from cursor_chat_history.readers.formats.loose_json import at, list_at, text_at, text_of
from cursor_chat_history.readers.formats.times import instant
from cursor_chat_history.store import Message

_FIXED_OPENINGS = (
    "System: Please continue.",
    "System: Potential loop detected.",
    "Background execution update:",
    "I ran the following shell command:\n```",
    "Here is the user's editor context as a JSON object.",
    "Here is a summary of changes in the user's editor context",
    "This is the Gemini CLI. We are setting up the context",
    "<state_snapshot>",
)
# Around what was typed while the agent was at work.
_STEERING_OPENINGS = ("User steering update:", "User hints:")


def prompts_in(record: wire.Record) -> Iterator[Message]:
    text = shown_text(record)
    if text.startswith("<session_context>"):
        return
    text = tagged_text.without(text, "hook_context")
    if text.startswith(_STEERING_OPENINGS):
        text = tagged_text.inside(text, "user_input") or text
    if not text and _is_image(record):
        text = IMAGE
    if text:
        yield prompt(text, instant(record.timestamp), is_typed=not _is_automatic(record))


def _is_automatic(record: wire.Record) -> bool:
    """Only what was sent tells: a prompt to go on is shown with the words of the user's last one."""
    sent = tagged_text.without(text_of(record.content), "hook_context")
    return sent in ("Please continue.", "?") or sent.startswith(_FIXED_OPENINGS)


def _is_image(record: wire.Record) -> bool:
    parts = list_at(record.content)
    if any(at(part, "functionResponse") for part in parts):
        return False  # a tool read it
    return any(text_at(part, "inlineData", "mimeType").startswith("image/") for part in parts)
