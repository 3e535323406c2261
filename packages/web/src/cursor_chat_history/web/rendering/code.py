"""Code as HTML, in colour. Everything but the markup that is added here is escaped."""

import posixpath
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from html import escape

from markupsafe import Markup
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_by_name, find_lexer_class_for_filename
from pygments.token import Comment, Generic, Keyword, Literal, Name, String, _TokenType
from pygments.util import ClassNotFound

# Lexers are regular expressions, and some take minutes over minified or generated text.
_MOST_CHARACTERS = 300_000
_LONGEST_LEXED_LINE = 1000
_LONGEST_SHOWN_LINE = 5000
_CSS_CLASSES = (
    (Comment, "c"),
    (Keyword.Type, "t"),
    (Keyword, "k"),
    (String, "s"),
    (Literal, "v"),
    (Name.Function, "f"),
    (Name.Class, "t"),
    (Name.Tag, "k"),
    (Name.Attribute, "f"),
    (Name.Decorator, "f"),
    (Name.Builtin, "t"),
    (Generic.Heading, "k"),
    (Generic.Subheading, "k"),
    (Generic.Inserted, "s"),
    (Generic.Deleted, "v"),
)
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def highlight_file(path: str, lines: Sequence[str], *, is_whole: bool = False) -> list[Markup]:
    """Give a file's lines as HTML in colour. A very long one is cut, unless `is_whole`."""
    name = posixpath.basename(path)
    extension = posixpath.splitext(name)[1]
    # Finding a lexer is slow, so files with the same extension share the search.
    lexer = _lexer_for_file(f"any{extension}" if extension else name)
    return _highlighted(lexer, lines if is_whole else list(map(_truncated, lines)))


@lru_cache(maxsize=8)  # a file's page is asked for again at once, for the lines that were moved
def highlight_part(path: str, lines: tuple[str, ...]) -> list[Markup]:
    """Do as `highlight_file` does, for all that a file's page shows."""
    return highlight_file(path, lines)


def highlight_block(language: str, code: str) -> Markup:
    """Colour the code of a fence."""
    return Markup("\n").join(_highlighted(_lexer_for_language(language), code.split("\n")))


def plain_lines(lines: Sequence[str]) -> list[Markup]:
    """Give one piece of HTML for each line, with no colour."""
    return [Markup(_escaped(_truncated(line))) for line in lines]


def _highlighted(lexer: Lexer | None, lines: Sequence[str]) -> list[Markup]:
    lexed = ["" if len(line) > _LONGEST_LEXED_LINE else line for line in lines]
    text = "\n".join(lexed) + "\n"
    if lexer is None or len(text) > _MOST_CHARACTERS:
        return [Markup(_escaped(line)) for line in lines]
    tokens = [(kind, piece) for _, kind, piece in lexer.get_tokens_unprocessed(text)]
    if "".join(piece for _, piece in tokens) != text:  # some lexers drop or reorder what they cannot read
        return [Markup(_escaped(line)) for line in lines]
    rows = "".join(_spans(_class_of(kind), piece) for kind, piece in tokens).split("\n")
    return [Markup(row or _escaped(line)) for row, line in zip(rows, lines, strict=False)]


def _spans(css_class: str | None, text: str) -> str:
    """Wrap a token in spans. None crosses a line's end, since each line is an element of its own."""
    if css_class is None:
        return _escaped(text)
    return "\n".join(row and f'<span class="{css_class}">{row}</span>' for row in _escaped(text).split("\n"))


def _escaped(text: str) -> str:
    """Escape code. A character that cannot be seen, or that turns the text around, shows its number."""
    html = escape(text, quote=False)
    if html.isprintable():
        return html
    return _INVISIBLE.sub(lambda found: f'<span class="unseen">U+{ord(found[0]):04X}</span>', html)


def _truncated(line: str) -> str:
    left_out = len(line) - _LONGEST_SHOWN_LINE
    return f"{line[:_LONGEST_SHOWN_LINE]} [… {left_out:,} more characters]" if left_out > 0 else line


@cache
def _class_of(kind: _TokenType) -> str | None:
    """Give the CSS class for a kind of token. A kind is a tuple, which begins with that of its family."""
    return next((css_class for family, css_class in _CSS_CLASSES if kind[: len(family)] == family), None)


@lru_cache(maxsize=1024)
def _lexer_for_file(name: str) -> Lexer | None:
    found = find_lexer_class_for_filename(name)
    return found() if found else None


@lru_cache(maxsize=256)
def _lexer_for_language(language: str) -> Lexer | None:
    try:
        return find_lexer_class_by_name(language)()
    except ClassNotFound:
        return None
