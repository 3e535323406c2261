"""Claude Code's tool calls, as its transcripts and its hooks tell them."""

from datetime import datetime

from cursor_chat_history.readers.formats.loose_json import Fields, at, list_at, text_at
from cursor_chat_history.readers.formats.patches import edit_from_hunks, lines_of
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.transcripts.tool_calls import Call, Changes, Tools, delegates, reads, runs
from cursor_chat_history.store import CommitClaim, Edit, Message, Touch

TOOLS: Tools = {
    "Edit": Changes(),
    "MultiEdit": Changes(),
    "Write": Changes(whole="content"),
    "NotebookEdit": Changes(),  # a cell's source is not how its lines look in the file
    "Read": reads,
    "Bash": runs,
    "PowerShell": runs,
    "Task": delegates,
    "Agent": delegates,
}
_OPENS_A_SECRET_PASSAGE = ("<private>", "<PRIVATE>", "PRIVATE KEY", "kind: Secret")


def finish_call(call: Call, result: Fields, output: str, failed: bool, time: datetime | None) -> Message:
    """`result` is a transcript's `toolUseResult` or a hook's `tool_response`."""
    message = call.finish(output, failed=failed, time=time)
    if message.edits and (hunks := list_at(result, "structuredPatch")):
        message.edits = [_edit_from(message.edits[0].path, hunks, text_at(result, "originalFile"))]
    if message.tool_kind == "shell":
        if commit := text_at(result, "gitOperation", "commit", "sha"):
            message.commits = [CommitClaim(commit)]
        # These may be a formatter's or a checkout's work, so they are no claim to the lines.
        changed = [
            text_at(file, "filePath") or text_at(file)
            for key in ("files", "changedFiles")
            for file in list_at(result, "bashEditDiff", key)
        ]
        message.touches = [
            Touch(path, "shell") for name in changed if (path := absolute_path(name, message.cwd))
        ]
    return message


def _edit_from(path: str, hunks: list[object], original: str) -> Edit:
    if not any(opening in original for opening in _OPENS_A_SECRET_PASSAGE):
        return edit_from_hunks(path, (text_at(line) for hunk in hunks for line in list_at(hunk, "lines")))
    # A hunk shows only three lines around a change, so the rest of the file is put between the hunks.
    unchanged = [f" {line}" for line in lines_of(original)]
    whole: list[str] = []
    reached = 0
    for hunk in hunks:
        lines = [text_at(line) for line in list_at(hunk, "lines")]
        first_number = at(hunk, "oldStart")
        start = first_number - 1 if isinstance(first_number, int) and first_number > 0 else reached
        whole += unchanged[reached:start] + lines
        reached = start + sum(line[:1] in (" ", "-") for line in lines)
    return edit_from_hunks(path, whole + unchanged[reached:])
