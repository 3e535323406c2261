"""The templates, and the names that they may use. Whatever they are given is escaped."""

from contextvars import ContextVar
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from cursor_chat_history.store.words import counted, printable, shortened
from cursor_chat_history.web.rendering import addresses, diffs, transcript, wording
from cursor_chat_history.web.rendering.chat_text import (
    as_html,
    as_inline_html,
    as_typed,
    with_matches,
    with_words,
)
from cursor_chat_history.web.rendering.code import highlight_file
from cursor_chat_history.web.rendering.colours import Palette

_PACKAGE = "cursor_chat_history.web.rendering"
_STYLES = ("base", "lists", "code", "diff", "conversation", "narrow")  # later rules win


_palette: ContextVar[Palette] = ContextVar("palette")


def render(template: str, palette: Palette | None = None, /, **values: object) -> str:
    _palette.set(palette or Palette())
    return _environment().get_template(template).render(values)


@cache
def static_text(name: str) -> str:
    """Read a part of the stylesheet, a script or the icon."""
    return files(_PACKAGE).joinpath("static", *name.split("/")).read_text(encoding="utf-8")


def stylesheet() -> str:
    """Join the stylesheet's parts."""
    return "\n".join(static_text(f"styles/{name}.css") for name in _STYLES)


def script_names() -> list[str]:
    return [script.name for script in files(_PACKAGE).joinpath("static", "scripts").iterdir()]


def warm_up() -> None:
    """Compile the templates, and the patterns that choose a lexer, while the browser is still starting."""
    environment = _environment()
    for name in environment.list_templates():
        environment.get_template(name)
    highlight_file("any.txt", [])


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(_PACKAGE),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_without_controls,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        at=addresses,
        words=wording,
        highlight_file=highlight_file,
        diff_rows=diffs.diff_rows,
    )
    environment.filters.update(
        counted=counted,
        shortened=shortened,
        printable=printable,
        markdown=as_html,
        quoted=as_inline_html,
        typed=as_typed,
        marked=with_matches,
        with_words=with_words,
        colour=lambda conversation_id: _palette.get().of(conversation_id),
        number="{:,}".format,
        day=wording.day,
        moment=wording.moment,
        tool_summary=transcript.tool_summary,
        matched_words=wording.matched_words,
    )
    return environment


def _without_controls(value: object) -> object:
    """Make a value printable.

    A change of writing direction could make a title or a name read as another.
    """
    if isinstance(value, str) and not isinstance(value, Markup):
        return printable(value)
    return value
