"""Following the chosen line to an earlier version, to the present, or to what the file has just become."""

from typing import Literal, NamedTuple, TypeAlias, get_args

from starlette.responses import Response

from cursor_chat_history.linker.tracing.line_matching import matching_line
from cursor_chat_history.store import InvalidInputError
from cursor_chat_history.web.data import steps
from cursor_chat_history.web.data.projects import (
    FileListing,
    ShownFile,
    read_content,
)
from cursor_chat_history.web.rendering import addresses
from cursor_chat_history.web.screens.lines import chosen_lines, has_changed
from cursor_chat_history.web.screens.visit import Visit

Step: TypeAlias = Literal["back", "forward", "change"]


class Arrival(NamedTuple):
    """What a file's page says of the step that led to it."""

    step: Step
    from_path: str
    """Empty if the file has the same name."""
    from_line: int | None
    is_same_line: bool


def arrival_of(visit: Visit) -> Arrival | None:
    for step in get_args(Step):
        if visit.text("step") == step:
            return Arrival(step, visit.text("was"), visit.number("was-line"), not visit.text("unlike"))
    return None


def step_back(visit: Visit) -> Response:
    """Go to the version of the file from before the chosen line was written."""
    file = visit.file
    texts = read_content(file).lines
    if has_changed(visit, file, texts):
        return follow_change(visit, file, texts)
    chosen = chosen_lines(visit, file, texts)
    if chosen is None:
        raise InvalidInputError("Choose a line first.")
    landing = steps.step_back(visit.store, file, texts, chosen[0])
    if landing is None:
        return visit.page("no_earlier_version.html", file=file, number=chosen[0])
    if not FileListing(visit.store, file.project, landing.revision).has(landing.path):
        return visit.problem(
            "Nothing to show", "This code came from a file that is ignored or excluded.", 200
        )
    return _land(visit, "back", file, chosen[0], landing)


def step_to_present(visit: Visit) -> Response:
    """Go from an old version to the file as it is now, and to the chosen line."""
    file = visit.file
    texts = read_content(file).lines
    chosen = chosen_lines(visit, file, texts)
    number = chosen[0] if chosen else None
    return _land(visit, "forward", file, number, steps.step_to_present(visit.store, file, texts, number))


def follow_change(visit: Visit, file: ShownFile, texts: list[str]) -> Response:
    """Go to the lines that were chosen on a page which showed the file before it changed."""
    shown = visit.site.versions.texts_of(file, visit.text("version"))
    start, end = visit.lines or (0, 0)
    if not 1 <= start <= len(shown):
        return _land(visit, "change", file, None, steps.Landing(file.path, None, None))
    last = matching_line(shown, min(end, len(shown)), texts) if end > start else None
    landing = steps.Landing(file.path, None, matching_line(shown, start, texts))
    return _land(visit, "change", file, start, landing, last.number if last else 0)


def _land(
    visit: Visit, step: Step, file: ShownFile, number: int | None, landing: steps.Landing, end: int = 0
) -> Response:
    line = landing.line
    said = {
        "step": step,
        "was": file.path if file.path != landing.path else "",
        "was-line": number,
        "unlike": 1 if line and not line.is_same else 0,
    }
    lines = (line.number, max(line.number, end)) if line else None
    return visit.go_to(addresses.file(file.project, landing.path, landing.revision, lines, **said))
