"""A file's screens: its code with who wrote each run of lines, and the conversations that worked on it."""

from collections import Counter
from typing import NamedTuple

from starlette.responses import Response

from cursor_chat_history.linker.side_by_side import other_threads
from cursor_chat_history.store import InvalidInputError
from cursor_chat_history.web.data.commits import commit_named
from cursor_chat_history.web.data.file import LineRun, file_or_last_version, runs_of
from cursor_chat_history.web.data.overview import Label
from cursor_chat_history.web.data.projects import (
    ShownFile,
    read_content,
)
from cursor_chat_history.web.rendering.code import highlight_part
from cursor_chat_history.web.rendering.colours import Palette
from cursor_chat_history.web.screens.lines import chosen_lines, has_changed, reasons_panel
from cursor_chat_history.web.screens.steps import arrival_of, follow_change
from cursor_chat_history.web.screens.visit import Visit

_LINES_IN_A_PART = 4000
_CONVERSATIONS = 10


class _WriterTotal(NamedTuple):
    """A conversation, and how many of the shown lines it wrote."""

    label: Label
    lines: int
    longest_run: LineRun


def show(visit: Visit) -> Response:
    """Show a file's code or, if it has none to show, the work on it."""
    if visit.revision:
        file = visit.file
    else:
        file = file_or_last_version(visit.store, visit.project, visit.named("path"))
        if file.revision:
            return _work_page(visit, file, "missing")
    content = read_content(file)
    if content.kind == "text" and content.lines:
        if has_changed(visit, file, content.lines):
            return follow_change(visit, file, content.lines)
        return _code_page(visit, file, content.lines)
    if file.revision:
        return visit.problem("Nothing to show", f"{file.path} had no lines of text in that commit.", 200)
    return _work_page(visit, file, "empty" if content.kind == "text" else content.kind)


def show_work(visit: Visit) -> Response:
    """List every conversation that worked on a file, as `why FILE` does."""
    file = file_or_last_version(visit.store, visit.project, visit.named("path"))
    return _work_page(visit, file, "missing" if file.revision else read_content(file).kind)


def _code_page(visit: Visit, file: ShownFile, texts: list[str]) -> Response:
    mistake = None
    try:
        chosen = chosen_lines(visit, file, texts)
    except InvalidInputError as error:  # it is shown by the form, where it can be put right
        chosen = None
        mistake = str(error)
    start, end = _part_around(chosen[0] if chosen else visit.number("from") or 1, len(texts))
    follows_moves = visit.text("moves") == "followed"
    # Both mostly wait for git, and the code is highlighted meanwhile.
    with other_threads() as pool:
        finding = pool.submit(runs_of, visit.store, file, texts, start, end, follows_moves=follows_moves)
        explaining = pool.submit(reasons_panel, visit, file, texts, chosen)
        code = highlight_part(file.path, tuple(texts[start - 1 : end]))
    runs = finding.result()
    return visit.page(
        "file.html",
        400 if mistake else 200,
        Palette([run.writer.conversation_id for run in runs if run.writer]),
        file=file,
        version=None if file.revision else visit.site.versions.remember(file, texts),
        mistake=mistake,
        asked_line=visit.text("line") if mistake else "",
        arrival=arrival_of(visit),
        commit=commit_named(visit.store, file.project, file.revision) if file.revision else None,
        code=code,
        start=start,
        end=end,
        length=len(texts),
        runs=runs,
        writers=_writer_totals(runs),
        follows_moves=follows_moves,
        reasons=explaining.result(),
    )


def _part_around(number: int, length: int) -> tuple[int, int]:
    """Give the first and last line of the part of a long file that has this line, or else of the last."""
    skipped = (min(number, length) - 1) // _LINES_IN_A_PART * _LINES_IN_A_PART
    return skipped + 1, min(skipped + _LINES_IN_A_PART, length)


def _writer_totals(runs: list[LineRun]) -> list[_WriterTotal]:
    """Count each conversation's lines. The one with the most comes first."""
    counts: Counter[Label] = Counter()
    longest = {}
    for run in sorted(runs, key=lambda run: run.end - run.start):
        if run.writer:
            counts[run.writer] += run.end - run.start + 1
            longest[run.writer] = run
    return [_WriterTotal(label, lines, longest[label]) for label, lines in counts.most_common()]


def _work_page(visit: Visit, file: ShownFile, state: str) -> Response:
    """Show the conversations that worked on a file. `state` tells why the code is not shown.

    A symbolic link is not asked about, since `why` would follow it.
    """
    limit = visit.number("limit") or _CONVERSATIONS
    context = None
    if state != "link":
        context = visit.history.why_file(file.location, file.project.top, limit=limit).context
    return visit.page("work.html", file=file, state=state, context=context, limit=limit)
