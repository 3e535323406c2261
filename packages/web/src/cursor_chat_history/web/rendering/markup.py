"""Chat text and code as HTML, with colour for code, for matches and for conversations.

Chat text may quote any web page, so its HTML stays text and nothing in it is loaded. Everything but the
markup that is added here is escaped.
"""

import posixpath
import re
import zlib
from collections.abc import Sequence
from functools import cache, lru_cache
from html import escape

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markdown_it.utils import EnvType, OptionsDict
from markupsafe import Markup
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_by_name, find_lexer_class_for_filename
from pygments.token import Comment, Generic, Keyword, Literal, Name, String, _TokenType
from pygments.util import ClassNotFound

from cursor_chat_history.store.words import printable

_OWN_HEADING_LEVELS = 2

_COLOURS = 8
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


def as_html(text: str) -> Markup:
    """Render the Markdown of a message."""
    return Markup(_markdown_parser().render(printable(text)))


def as_inline_html(text: str) -> Markup:
    """Render a quotation, which may have been cut out of a list or a table."""
    return Markup(_markdown_parser().renderInline(printable(text)))


def highlight_file(path: str, lines: Sequence[str]) -> list[Markup]:
    """Colour a file's lines, and give one piece of HTML for each."""
    name = posixpath.basename(path)
    extension = posixpath.splitext(name)[1]
    # Finding a lexer is slow, so files with the same extension share the search.
    return _highlighted(_lexer_for_file(f"any{extension}" if extension else name), lines)


def plain_lines(lines: Sequence[str]) -> list[Markup]:
    """Give one piece of HTML for each line, with no colour."""
    return [Markup(_escaped(_truncated(line))) for line in lines]


def with_marks(text: str, matches: Sequence[tuple[int, int]]) -> Markup:
    """Mark the matches in a text. Each is a start and an end."""
    html = Markup()
    reached = 0
    for start, end in matches:
        if end > reached:  # two matches may overlap
            begin = max(start, reached)
            html += Markup("{}<mark>{}</mark>").format(
                printable(text[reached:begin]), printable(text[begin:end])
            )
            reached = end
    return html + printable(text[reached:])


def colour_of(conversation_id: str) -> str:
    """Name the class that gives a conversation the same colour on every screen."""
    return f"hue{zlib.crc32(conversation_id.encode()) % _COLOURS}"


class _MarkdownParser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Allow only links to the web. One to a path would lead into this page, as if it were ours."""
        return url.lower().startswith(("http://", "https://"))


class _MarkdownRenderer(RendererHTML):
    """Shows images as text, and keeps headings below the page's own."""

    def image(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        token = tokens[idx]
        return escape(f"![{token.content}]({token.attrGet('src')})")

    def renderToken(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        token = tokens[idx]
        token.attrs.pop("style", None)  # a column's alignment, which the page's policy would refuse
        if token.type == "link_open":
            token.attrs.update(rel="noreferrer", title=token.attrs["href"])
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + _OWN_HEADING_LEVELS, 6)}"
        return super().renderToken(tokens, idx, options, env)


@cache
def _markdown_parser() -> MarkdownIt:
    options = {"html": False, "breaks": True, "highlight": _highlight_fence}
    return _MarkdownParser("js-default", options, renderer_cls=_MarkdownRenderer)


def _highlight_fence(code: str, language: str, _attributes: str) -> str:
    return str(_highlight_block(language, code.removesuffix("\n")))


def _highlight_block(language: str, code: str) -> Markup:
    return Markup("\n").join(_highlighted(_lexer_for_language(language), code.split("\n")))


def _highlighted(lexer: Lexer | None, lines: Sequence[str]) -> list[Markup]:
    lexed = ["" if len(line) > _LONGEST_LEXED_LINE else line for line in lines]
    text = "\n".join(lexed) + "\n"
    if lexer is None or len(text) > _MOST_CHARACTERS:
        return plain_lines(lines)
    tokens = [(kind, piece) for _, kind, piece in lexer.get_tokens_unprocessed(text)]
    if "".join(piece for _, piece in tokens) != text:  # some lexers drop or reorder what they cannot read
        return plain_lines(lines)
    rows = "".join(_spans(_class_of(kind), piece) for kind, piece in tokens).split("\n")
    return [Markup(row or _escaped(_truncated(line))) for row, line in zip(rows, lines, strict=False)]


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
