"""Summaries that stay small however much is stored: of projects, of files and of long conversations."""

from cursor_chat_history.store.overviews.activity import (
    Activity,
    activity_in,
    conversations_by_day,
    recent_folders,
)
from cursor_chat_history.store.overviews.files import (
    CommittedLines,
    committed_lines_of,
    linked_paths,
    written_paths,
    written_under,
)
from cursor_chat_history.store.overviews.labels import Label, labels_of, stored_branches
from cursor_chat_history.store.overviews.outlines import Outline, Part, Stop, outline_around, part_holding

__all__ = [
    "Activity",
    "CommittedLines",
    "Label",
    "Outline",
    "Part",
    "Stop",
    "activity_in",
    "committed_lines_of",
    "conversations_by_day",
    "labels_of",
    "linked_paths",
    "outline_around",
    "part_holding",
    "recent_folders",
    "stored_branches",
    "written_paths",
    "written_under",
]
