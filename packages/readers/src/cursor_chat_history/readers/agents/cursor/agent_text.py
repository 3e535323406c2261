"""What Cursor's transcripts and its command-line agent share: tool names, and the wrapping of a prompt."""

import re
from datetime import datetime, timedelta, timezone

from cursor_chat_history.readers.agents.common.prompts import IMAGE
from cursor_chat_history.readers.agents.cursor.prompts import SUMMARY_OPENINGS, cursor_prompt
from cursor_chat_history.readers.formats import tagged_text
from cursor_chat_history.readers.formats.loose_json import Fields
from cursor_chat_history.readers.transcripts.tool_calls import (
    Attempt,
    Changes,
    Tools,
    delegates,
    deletes,
    patches,
    plans,
    reads,
    runs,
)
from cursor_chat_history.store import Message


def _writes_or_replaces(arguments: Fields, cwd: str | None) -> Attempt:
    """A tool whose arguments differ from model to model."""
    whole = "contents" if "contents" in arguments else "content"
    return Changes(whole=whole)(arguments, cwd)


QUESTION_TOOL = "AskQuestion"
TOOLS: Tools = {
    "Write": Changes(whole="contents"),
    "WriteFile": _writes_or_replaces,
    "EditFile": _writes_or_replaces,
    "StrReplace": Changes(),
    "MultiStrReplace": Changes(),
    "EditNotebook": Changes(old="", new=""),
    "ApplyPatch": patches,
    "Delete": deletes,
    "DeleteFile": deletes,
    "Read": reads,
    "ReadFile": reads,
    "Shell": runs,
    "Task": delegates,
    "CreatePlan": plans,
}
_TIMESTAMP = re.compile(
    r"<timestamp>\w+, (\w{3})\w* (\d+, \d{4}, \d+:\d\d)\s([AP]M) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)"
)
_ADDED_BY_CURSOR = re.compile(r"\s*<[a-z_]+[ />]")


def prompt_in(text: str, *, has_image: bool = False) -> Message | None:
    """What the user typed, without what Cursor wrapped around it, or a notice that stands in its place."""
    typed = tagged_text.inside(text, "user_query")
    if typed is None and not _ADDED_BY_CURSOR.match(text):
        typed = text.strip()
    if not typed and (has_image or "<image_files>" in text):
        typed = IMAGE
    if not typed:
        return None
    # A summary may quote a prompt, tags and all.
    return cursor_prompt(typed, _time_in(text), is_typed=not text.lstrip().startswith(SUMMARY_OPENINGS))


def reply_in(text: str) -> Message | None:
    """What the agent said, if anything."""
    text = text.replace("[REDACTED]", "").strip()  # Cursor's own mark for thinking that it left out
    return Message("assistant", text) if text else None


def _time_in(text: str) -> datetime | None:
    found = _TIMESTAMP.search(text)
    if not found:
        return None
    month, day_and_time, am_or_pm, sign, hours, minutes = found.groups()
    offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
    if sign == "-":
        offset = -offset
    try:
        written = f"{month} {day_and_time} {am_or_pm}"
        return datetime.strptime(written, "%b %d, %Y, %I:%M %p").replace(tzinfo=timezone(offset))
    except ValueError:
        return None
