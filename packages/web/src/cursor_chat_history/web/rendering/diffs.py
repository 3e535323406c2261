"""The lines of an edit's diff, as rows of HTML."""

from collections.abc import Sequence
from itertools import groupby

from markupsafe import Markup

from cursor_chat_history.store.hunks import DIVIDER
from cursor_chat_history.web.rendering.code import highlight_file, plain_lines

_CSS_CLASSES = {"+": "row added", "-": "row removed", " ": "row"}


def diff_rows(path: str, diff: Sequence[str], *, in_colour: bool, is_whole: bool) -> Markup:
    """Render a diff. Any line that has no mark stands between two places, or says what was left out."""
    rows: list[str] = []
    for is_code, group in groupby(diff, key=lambda line: line[:1] in _CSS_CLASSES):
        lines = list(group)
        if not is_code:
            notes = (line.removeprefix(DIVIDER).strip() or "⋯" for line in lines)
            rows += [Markup('<div class="row divider">{}</div>').format(note) for note in notes]
            continue
        texts = [line[1:] for line in lines]
        code = highlight_file(path, texts, is_whole=is_whole) if in_colour else plain_lines(texts)
        rows += [
            f'<div class="{_CSS_CLASSES[line[0]]}"><code>{html}</code></div>'
            for line, html in zip(lines, code, strict=True)
        ]
    return Markup("\n".join(rows))
