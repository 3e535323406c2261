"""Claude Code's tool calls, as its transcripts and its hooks tell them."""

from cursor_chat_history.readers.agents.claude_code import wire
from cursor_chat_history.readers.formats.fitting import fit
from cursor_chat_history.readers.formats.lines import lines_of
from cursor_chat_history.readers.formats.loose_json import Fields, fields_at, text_at
from cursor_chat_history.readers.formats.patches import edit_from_hunks
from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.readers.transcripts.tool_calls import (
    Attempt,
    Changes,
    Tools,
    delegates,
    plans,
    reads,
    runs,
)
from cursor_chat_history.store import CommitClaim, Message, Touch
from cursor_chat_history.store.text import TAG_ENDINGS


def _changes_cell(arguments: Fields, cwd: str | None) -> Attempt:
    """A notebook's edit has the lines of the cell's source, not those of the JSON that holds it."""
    is_deletion = arguments.get("edit_mode") == "delete"
    return Changes(new="" if is_deletion else "new_source")(arguments, cwd)


TOOLS: Tools = {
    "Edit": Changes(),
    "MultiEdit": Changes(),
    "Write": Changes(whole="content"),
    "NotebookEdit": _changes_cell,
    "Read": reads,
    "Bash": runs,
    "PowerShell": runs,
    "Task": delegates,
    "Agent": delegates,
    "ExitPlanMode": plans,
    "exit_plan_mode": plans,
}
_OPENS_A_SECRET_PASSAGE = (*TAG_ENDINGS, "PRIVATE KEY", "kind: Secret")


def add_details(message: Message, result: object) -> None:
    """Make a finished call more exact, from a transcript's `toolUseResult` or a hook's `tool_response`."""
    if message.edits:
        _add_edit_details(message, fit(fields_at(result), wire.EditResult))
    elif message.tool_kind == "shell":
        _add_shell_details(message, fit(fields_at(result), wire.ShellResult))
    elif message.tool_kind == "plan" and not message.text:  # the call only pointed to the plan's file
        message.text = text_at(fields_at(result), "plan")


def _add_edit_details(message: Message, result: wire.EditResult) -> None:
    hunks = result.structured_patch
    if not hunks:
        return
    original = result.original_file or ""
    # A hunk shows only three lines around a change, which is too few to tell that it is within a secret.
    if any(opening in original for opening in _OPENS_A_SECRET_PASSAGE):
        lines = _within_whole_file(hunks, original)
    else:
        lines = [line for hunk in hunks for line in hunk.lines]
    edit = edit_from_hunks(message.edits[0].path, lines)
    edit.has_whole_file = bool(original)
    message.edits = [edit]


def _within_whole_file(hunks: list[wire.Hunk], original: str) -> list[str]:
    """The hunks' lines, with the rest of the file between them as context."""
    unchanged = [f" {line}" for line in lines_of(original)]
    lines: list[str] = []
    reached = 0
    for hunk in hunks:
        start = hunk.old_start - 1 if hunk.old_start > 0 else reached
        lines += unchanged[reached:start] + hunk.lines
        reached = start + sum(line.startswith((" ", "-")) for line in hunk.lines)
    return lines + unchanged[reached:]


def _add_shell_details(message: Message, result: wire.ShellResult) -> None:
    commit = result.git_operation.commit
    if commit.sha and commit.kind != "cherry-picked":
        message.commits = [CommitClaim(commit.sha)]
    # These may be a formatter's or a checkout's work, so they are no claim to the lines.
    touches = []
    for file in result.bash_edit_diff.files + result.bash_edit_diff.changed_files:
        name = file if isinstance(file, str) else file.file_path
        path = absolute_path(name, message.cwd)
        if path:
            touches.append(Touch(path, "shell"))
    message.touches = touches
