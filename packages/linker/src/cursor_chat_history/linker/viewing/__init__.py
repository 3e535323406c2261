"""What a page shows beside the answers: projects, folders, whole files, diffs and each edit's fate."""

from cursor_chat_history.linker.viewing.changes import Changes, DiffHunk, DiffLine, FileDiff
from cursor_chat_history.linker.viewing.contents import Content
from cursor_chat_history.linker.viewing.edit_fates import EditFate, EditName
from cursor_chat_history.linker.viewing.folders import Entry, Folder
from cursor_chat_history.linker.viewing.listings import ShownFile
from cursor_chat_history.linker.viewing.projects import Project
from cursor_chat_history.linker.viewing.runs import Run
from cursor_chat_history.linker.viewing.viewer import Candidates, Spot, Viewer

__all__ = [
    "Candidates",
    "Changes",
    "Content",
    "DiffHunk",
    "DiffLine",
    "EditFate",
    "EditName",
    "Entry",
    "FileDiff",
    "Folder",
    "Project",
    "Run",
    "ShownFile",
    "Spot",
    "Viewer",
]
