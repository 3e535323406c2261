"""The page's words for times, speakers, evidence and fates."""

import posixpath
import re
from collections.abc import Iterable
from datetime import date, datetime

from cursor_chat_history.store import Excerpt
from cursor_chat_history.web.data.conversation import OutlineStop

SPEAKERS = {
    "user": "You",
    "assistant": "The agent",
    "plan": "The plan",
    "thinking": "The agent’s thinking",
}
REQUESTS = {"plan": "The plan that you approved", "opening": "What the agent was given to begin with"}
STOP_TAGS = {"plan": "plan", "answer": "answer", "refusal": "refused"}
ROLES = {
    "user": "Prompt",
    "assistant": "Reply",
    "thinking": "Thinking",
    "notice": "Notice",
    "tool": "Tool call",
    "summary": "Summary",
}
EVIDENCE = {"commit": "made the commit", "lines": "same lines", "files": "same files", "manual": "by hand"}
FATES = {
    "present": "It is in this checkout.",
    "replaced": "It was committed, and has since been replaced.",
    "unmerged": "It was committed elsewhere, and is not in this checkout’s history.",
    "uncommitted": "It is not committed yet.",
    "discarded": "It is not in this checkout, nor in a commit that is linked to this conversation.",
}
SETBACKS = {
    "refused": "It was not allowed, so it was not carried out.",
    "not approved here": "It was turned down, or was handed over to a new conversation.",
    "failed": "The call ended with an error.",
}
STATUSES = {"A": "new", "D": "deleted", "R": "renamed"}
WITHOUT_CODE = {
    "missing": "This file is no longer in this checkout.",
    "binary": "This file is not text, so it is not shown.",
    "large": "This file is larger than 8 MB, so it is not shown.",
    "link": "This is a symbolic link, or lies behind one. Links are not followed.",
    "submodule": "This is a submodule. Run `open` inside it to see its files.",
    "empty": "This file is empty.",
}
WITHOUT_DIFF = {
    "binary": "It is binary, or larger than 2 MB.",
    "withheld": "It is ignored or excluded, so it is not shown.",
    "long": "It is too long to show here.",
}


def day(time: date) -> str:
    """Write a date as `5 Mar 2026`, in the user's time zone."""
    local = time.astimezone() if isinstance(time, datetime) else time
    return f"{local.day} {local:%b %Y}"


def moment(time: datetime) -> str:
    """Write a time as `5 Mar 2026, 14:30`, in the user's time zone."""
    return f"{day(time)}, {time.astimezone():%H:%M}"


def person(author: str) -> str:
    """Give an author's name, without the e-mail address."""
    return author.partition(" <")[0]


def days(first: datetime, last: datetime) -> str:
    """Write the days from one time to another, with their month and year once if they share them."""
    start, end = first.astimezone(), last.astimezone()
    if start.date() >= end.date():
        return day(end)
    if start.year != end.year:
        return f"{day(start)} – {day(end)}"
    return f"{start.day} – {day(end)}" if start.month == end.month else f"{start.day} {start:%b} – {day(end)}"


def matched_words(excerpts: Iterable[Excerpt]) -> list[str]:
    """List the words that a search found, in the forms that the conversation has."""
    words = (excerpt.text[start:end] for excerpt in excerpts for start, end in excerpt.highlights)
    return list(dict.fromkeys(word.lower() for word in words if word.strip()))


def outline_words(stop: OutlineStop) -> str:
    """Give the few words for a message in the outline."""
    if stop.kind == "plan":
        title = re.search(r"^#+ +(?:Plan: )?(.+)", stop.text, re.MULTILINE)
        return title[1] if title else stop.text
    if stop.kind == "refusal":
        is_path = stop.text.startswith("/") or stop.text[1:3] == ":/"
        return (
            f"{stop.tool} {posixpath.basename(stop.text) if is_path and ' ' not in stop.text else stop.text}"
        )
    return stop.text


def is_markdown(excerpt: Excerpt) -> bool:
    """Tell whether an excerpt is of an agent's prose. A tool call's is code, unless it is a plan."""
    if excerpt.role == "tool":
        return bool(re.search(r"(?:^| )##+ [A-Z]|\*\*[A-Z][\w ]+:?\*\*", excerpt.text))
    return excerpt.role != "user"
