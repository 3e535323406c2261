"""The reasons for the chosen lines, and the step back to before they were written."""

from typing import NamedTuple

from starlette.responses import Response

from cursor_chat_history.linker.why.results import FileCommit, LineOrigin
from cursor_chat_history.store import ConversationRow, InvalidInputError, NotFoundError
from cursor_chat_history.web.data.projects import ShownFile
from cursor_chat_history.web.rendering import addresses
from cursor_chat_history.web.screens.visit import Visit

_MOST_LINES = 300


class ReasonsPanel(NamedTuple):
    """What the panel beside the code says of the chosen lines."""

    start: int
    end: int
    is_cut: bool
    """More lines were chosen than are explained."""
    origins: list[LineOrigin]
    conversations: dict[str, ConversationRow]
    commits: dict[str, FileCommit]


def reasons_panel(visit: Visit, file: ShownFile, texts: list[str]) -> ReasonsPanel | None:
    """Ask what `why FILE:LINE` asks. None if no line is chosen."""
    if visit.lines is None:
        return None
    start, wanted_end = visit.lines[0], min(visit.lines[1], len(texts))
    end = min(wanted_end, start + _MOST_LINES - 1)
    if start > len(texts):
        raise NotFoundError(f"{file.path} has no line {start:,}. It may have changed: load the page again.")
    if file.revision:
        context = visit.viewer.why_older_lines(file, texts, start, end)
    else:
        context = visit.history.why_file(file.location, file.project.top, (start, end), limit=None).context
    return ReasonsPanel(
        start=start,
        end=end,
        is_cut=end < wanted_end,
        origins=context.lines or [],
        conversations={
            item.conversation.conversation_id: item.conversation for item in context.conversations
        },
        commits={item.commit.commit_hash: item for item in context.commits},
    )


def show_reasons(visit: Visit) -> Response:
    """Give the panel alone, for the script to put beside code that is already shown."""
    file, texts, _ = _chosen_line(visit)
    return visit.page("parts/reasons.html", file=file, reasons=reasons_panel(visit, file, texts))


def step_back(visit: Visit) -> Response:
    """Go to the version of the file from before the chosen line was written."""
    file, texts, number = _chosen_line(visit)
    before = visit.viewer.before_change(file, texts, number)
    if before is None:
        return visit.page("no_earlier_version.html", file=file, number=number)
    lines = before.lines
    if (
        lines
        and not visit.viewer.content(visit.viewer.file(before.project, before.path, before.revision)).lines
    ):
        lines = None
    return visit.go_to(addresses.file(before.project, before.path, before.revision, lines))


def _chosen_line(visit: Visit) -> tuple[ShownFile, list[str], int]:
    """Give the file, all its lines, and the number of the first that is chosen."""
    if visit.lines is None:
        raise InvalidInputError("Choose a line first.")
    file = visit.viewer.file(visit.project, visit.named("path"), visit.revision)
    return file, visit.viewer.content(file).lines, visit.lines[0]
