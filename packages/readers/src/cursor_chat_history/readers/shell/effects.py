"""What a shell call's command and output prove: the commits that it made and the files that it changed."""

import re

from cursor_chat_history.readers.shell.commits import claims_of, may_commit, runs_git_commit, subject_of
from cursor_chat_history.readers.shell.file_changes import edits_by, touches_by
from cursor_chat_history.readers.shell.invocations import invocations_in
from cursor_chat_history.store import Message

# Most commands only look at things, and this spares them being parsed.
_MAY_MATTER = re.compile(
    r"commit|revert|release|\b(?:rm|mv|cp|sed|perl|tee|touch|add)\b|>|<<|-w\b|--write|--fix"
)


def note_effects(message: Message, workspace: str | None) -> None:
    """Add its edits, touches and commits to the message of a shell call."""
    if not _MAY_MATTER.search(message.text):
        return
    invocations = list(invocations_in(message.text, message.cwd or workspace))
    edits = []
    touches = list(message.touches)
    subjects = []
    for invocation in invocations:
        if not message.failed:
            edits += edits_by(invocation)
            touches += touches_by(invocation)
        if runs_git_commit(invocation):
            message.cwd = invocation.folder
            subjects.append(subject_of(invocation))
    message.edits = edits
    message.touches = touches
    if any(map(may_commit, invocations)):
        message.commits = claims_of(message, subjects) or message.commits
