"""What a shell call's command and output prove: the commits that it made and the files that it changed."""

import re

from cursor_chat_history.readers.shell.commits import claims_of, runs_git_commit
from cursor_chat_history.readers.shell.file_changes import changes_by
from cursor_chat_history.readers.shell.invocations import invocations_in
from cursor_chat_history.store import Message

# Most commands only look at things, and this spares them being parsed.
_MAY_MATTER = re.compile(
    r"commit|revert|release|\b(?:rm|mv|cp|g?sed|perl|tee|touch)\b|>|<<|-w\b|[Ww]rite|--fix"
    r"|open\(|appendFile|apply_patch|-[Cc]ontent\b|Out-File"
)


def note_effects(message: Message, workspace: str | None) -> None:
    """Add its edits, touches and commits to the message of a shell call."""
    if not _MAY_MATTER.search(message.text):
        return
    invocations = list(invocations_in(message.text, message.cwd or workspace))
    edits = []
    touches = list(message.touches)
    for invocation in invocations:
        if not message.failed:
            its_edits, its_touches = changes_by(invocation, message.output)
            edits += its_edits
            touches += its_touches
        if runs_git_commit(invocation):
            message.cwd = invocation.folder
    message.edits = edits
    message.touches = touches
    message.commits = claims_of(message, invocations)
