"""The reasons for the chosen lines."""

from http import HTTPStatus
from typing import NamedTuple

from starlette.responses import Response

from cursor_chat_history.linker.why.results import FileCommit, LineOrigin
from cursor_chat_history.store import ConversationRow, InvalidInputError
from cursor_chat_history.web.data.file import explain_older_lines
from cursor_chat_history.web.data.projects import (
    ShownFile,
    read_content,
)
from cursor_chat_history.web.data.versions import version_of
from cursor_chat_history.web.screens.visit import Visit

_MOST_LINES = 300


class ReasonsPanel(NamedTuple):
    """What the panel beside the code says of the chosen lines."""

    start: int
    end: int
    is_cut: bool
    """More lines were chosen than are explained."""
    texts: list[str]
    """Those of the lines, by which a reader can see that the right ones are explained."""
    origins: list[LineOrigin]
    conversations: dict[str, ConversationRow]
    commits: dict[str, FileCommit]


def chosen_lines(visit: Visit, file: ShownFile, texts: list[str]) -> tuple[int, int] | None:
    """Give the first and the last line that were chosen, as far as the file goes."""
    if visit.lines is None:
        return None
    start, end = visit.lines
    if start > len(texts):
        raise InvalidInputError(f"{file.path} has no line {start:,}: it ends at line {len(texts):,}.")
    return start, min(end, len(texts))


def has_changed(visit: Visit, file: ShownFile, texts: list[str]) -> bool:
    """Tell whether the request comes from a page that showed another version of a file on disk."""
    return not file.revision and visit.text("version") not in ("", version_of(texts))


def reasons_panel(
    visit: Visit, file: ShownFile, texts: list[str], chosen: tuple[int, int] | None
) -> ReasonsPanel | None:
    """Ask what `why FILE:LINE` asks. None if no line is chosen."""
    if chosen is None:
        return None
    start, wanted_end = chosen
    end = min(wanted_end, start + _MOST_LINES - 1)
    if file.revision:
        context = explain_older_lines(visit.store, file, texts, start, end)
    else:
        context = visit.history.why_file(file.location, file.project.top, (start, end), limit=None).context
    return ReasonsPanel(
        start=start,
        end=end,
        is_cut=end < wanted_end,
        texts=texts[start - 1 : end],
        origins=context.lines or [],
        conversations={
            item.conversation.conversation_id: item.conversation for item in context.conversations
        },
        commits={item.commit.commit_hash: item for item in context.commits},
    )


def show_reasons(visit: Visit) -> Response:
    """Give the panel alone, for the script to put beside code that is already shown."""
    if visit.lines is None:
        raise InvalidInputError("Choose a line first.")
    file = visit.file
    texts = read_content(file).lines
    if not has_changed(visit, file, texts):
        reasons = reasons_panel(visit, file, texts, chosen_lines(visit, file, texts))
        # `why` reads the file again, and an agent may have written it in between.
        if file.revision or read_content(file).lines == texts:
            version = None if file.revision else version_of(texts)
            return visit.page("parts/reasons.html", file=file, version=version, reasons=reasons)
    return visit.problem("The file has changed", "Load the page again.", HTTPStatus.CONFLICT)
