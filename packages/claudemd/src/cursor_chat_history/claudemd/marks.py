"""How a folder timeline is recognised, for writing it and for ignoring it."""

import posixpath
import re
from typing import Literal, TypeAlias, get_args

TimelineFile: TypeAlias = Literal["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"]
TIMELINE_FILES: tuple[str, ...] = get_args(TimelineFile)

OPENING_TAG = "<claude-mem-context>"
CLOSING_TAG = "</claude-mem-context>"

_GENERATED_LINE = re.compile(
    r"^(?:</?claude-mem-context>|# Recent Activity|<!-- This section is auto-generated.*|### \d{4}-\d\d-\d\d"
    r"|\| Time \|.*|\|-+\|-+\|-+\||\| \d+:\d\d[ap]m \|.*)\r?$",
    re.MULTILINE,
)
_ROW = re.compile(r"\| \d+:\d\d[ap]m \| \w+ \|.*\n?")


def may_hold_timeline(path: str) -> bool:
    """Tell whether a file has one of the names that timelines are written to."""
    return posixpath.basename(path) in TIMELINE_FILES


def without_timeline(text: str) -> str:
    """Keep only the hand-written among some of such a file's lines."""
    return _GENERATED_LINE.sub("", text)


def without_rows(text: str) -> str:
    """Take timelines' rows out of any text."""
    return _ROW.sub("", text)
