"""The page's words for times, speakers, evidence and fates."""

from datetime import date, datetime

SPEAKERS = {
    "user": "You",
    "assistant": "The agent",
    "plan": "The plan",
    "thinking": "The agent’s thinking",
}
ROLES = {
    "user": "Prompt",
    "assistant": "Reply",
    "thinking": "Thinking",
    "notice": "Notice",
    "tool": "Tool call",
}
EVIDENCE = {"commit": "made the commit", "lines": "same lines", "files": "same files", "manual": "by hand"}
FATES = {
    "present": "It is in this checkout.",
    "replaced": "It was committed, and has since been replaced.",
    "unmerged": "It was committed elsewhere, and is not in this checkout’s history.",
    "uncommitted": "It is not committed yet.",
    "discarded": "It is not in this checkout, nor in a commit that is linked to this conversation.",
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
