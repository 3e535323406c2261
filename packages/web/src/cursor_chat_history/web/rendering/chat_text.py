"""What was said, as HTML. An agent writes Markdown, and a person's words are shown as they were typed.

Chat text may quote any web page, so its HTML stays text and nothing in it is loaded.
"""

import re
from collections.abc import Sequence
from functools import cache
from html import escape

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from markdown_it.utils import EnvType, OptionsDict
from markupsafe import Markup

from cursor_chat_history.store.words import FencedBlock, printable, prose_and_blocks
from cursor_chat_history.web.rendering.code import highlight_block

_OWN_HEADING_LEVELS = 2
_CITATION = re.compile(r"(\d+):(\d+):(.+)")
_LANGUAGE_ALONE = re.compile(r"[a-z0-9+#-]{0,20}")

# Unicode keeps these for a program's own use. They carry a match through the parser.
_MATCH_OPENS = "\ufdd0"
_MATCH_CLOSES = "\ufdd1"
# On one line, what is left of headings, fences, rules and the lines of tables.
_BLOCK_MARKS = re.compile(r"(?<![^\s…])(?:#{2,6}|#(?= [A-Z])|`{3,}[\w:./+-]*|[-|: ]*---[-|: ]*)(?![^\s…])")
_UNPAIRED_MARKS = re.compile(r"`+|(?<![\w/*])\*\*(?=[^\s/*])|(?<=[^\s/*])\*\*(?![\w/*])")
_INLINE_MARKS = re.compile(r"[`*_~\\\[<&\n]")
_CELL_BORDERS = re.compile(r"(?:(?:^| +)\|(?= |$))+ ?")
_TAG_OR_ENTITY = r"<[^>]*>|&#?\w+;"


def as_html(text: str) -> Markup:
    """Render the Markdown of an agent's message."""
    return Markup(_markdown_parser().render(printable(text)))


def as_inline_html(text: str) -> Markup:
    """Render a quotation of an agent, which may have been cut out of a list or a table."""
    return Markup(_markdown_parser().renderInline(printable(text)))


def as_typed(text: str) -> Markup:
    """Give a person's words unchanged, with only their fenced code set apart."""
    html = Markup()
    for part in prose_and_blocks(printable(text)):
        if not isinstance(part, str):
            html += _fence(part)
        elif part.strip():
            html += Markup('<p class="typed">{}</p>').format(part.strip("\r\n"))
    return html


def with_matches(text: str, matches: Sequence[tuple[int, int]], is_markdown: bool) -> Markup:
    """Mark the matches in an excerpt, each given by its start and its end. Markdown's signs are left out."""
    text = text.replace(_MATCH_OPENS, " ").replace(_MATCH_CLOSES, " ")
    marked = ""
    reached = 0
    for start, end in matches:
        if end > reached:  # two matches may overlap
            begin = max(start, reached)
            marked += f"{text[reached:begin]}{_MATCH_OPENS}{text[begin:end]}{_MATCH_CLOSES}"
            reached = end
    marked = printable(marked + text[reached:])
    html = escape(_words_of_markdown(marked) if is_markdown else marked)
    html = re.sub(f"{_MATCH_OPENS}([^{_MATCH_OPENS}]*?){_MATCH_CLOSES}", r"<mark>\1</mark>", html)
    return Markup(html.replace(_MATCH_OPENS, "").replace(_MATCH_CLOSES, ""))


def with_words(html: str, words: Sequence[str]) -> Markup:
    """Mark some words wherever they stand in the text of a piece of HTML."""
    safe = Markup.escape(html)
    if not words:
        return safe
    wanted = "|".join(re.escape(escape(word, quote=False)) for word in sorted(words, key=len, reverse=True))
    return Markup(
        re.sub(
            f"{_TAG_OR_ENTITY}|((?<![a-z])(?i:{wanted})|(?=[A-Z])(?i:{wanted}))",
            lambda found: f"<mark>{found[1]}</mark>" if found[1] else found[0],
            safe,
        )
    )


def _words_of_markdown(line: str) -> str:
    line = _BLOCK_MARKS.sub("", line)
    if " | | " in line or line.count(" | ") > 2:
        line = _CELL_BORDERS.sub(" · ", line)
    if not _INLINE_MARKS.search(line):
        return line.strip()
    (inline,) = _markdown_parser().parseInline(line.strip())
    return "".join(
        token.content if token.type == "code_inline" else _UNPAIRED_MARKS.sub("", token.content)
        for token in inline.children or ()
    )


def _fence(block: FencedBlock) -> Markup:
    """Render fenced code, under whatever its label says besides the language."""
    code = highlight_block(block.language, block.code.removesuffix("\n"))
    html = Markup("<pre><code>{}</code></pre>").format(code)
    if _LANGUAGE_ALONE.fullmatch(block.label):
        return html
    caption = block.label
    cited = _CITATION.fullmatch(block.label)
    if cited:
        start, end, path = cited.groups()
        caption = f"{path}, line {start}" if start == end else f"{path}, lines {start}–{end}"
    return Markup('<figure class="cited"><figcaption class="path">{}</figcaption>{}</figure>').format(
        caption, html
    )


class _MarkdownParser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Allow only links to the web. One to a path would lead into this page, as if it were ours."""
        return url.lower().startswith(("http://", "https://"))


class _MarkdownRenderer(RendererHTML):
    """Shows images as text, and keeps headings below the page's own."""

    def image(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        token = tokens[idx]
        return escape(f"![{token.content}]({token.attrGet('src')})")

    def fence(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        return str(_fence(FencedBlock(0, 0, tokens[idx].info.strip(), tokens[idx].content)))

    def renderToken(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        token = tokens[idx]
        token.attrs.pop("style", None)  # a column's alignment, which the page's policy would refuse
        if token.type == "link_open":
            token.attrs.update(rel="noreferrer", title=token.attrs["href"])
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + _OWN_HEADING_LEVELS, 6)}"
        return super().renderToken(tokens, idx, options, env)


def _keep_signs_of_code(state: StateCore) -> None:
    """Undo the emphasis that was never meant, as in `__init__.py` and `2*3*4`."""
    for inline in state.tokens:
        open_marks: list[tuple[Token, bool]] = []
        before = ""
        for token in inline.children or ():
            if token.type in ("em_open", "strong_open"):
                open_marks.append((token, token.markup == "__" or (before.isascii() and before.isalnum())))
            elif token.type in ("em_close", "strong_close") and open_marks:
                opening, is_code = open_marks.pop()
                for mark in (opening, token) if is_code else ():
                    mark.type = "text"
                    mark.content = mark.markup
            before = (token.content[-1:] or before) if token.type == "text" else ""


@cache
def _markdown_parser() -> MarkdownIt:
    parser = _MarkdownParser("js-default", {"html": False, "breaks": True}, renderer_cls=_MarkdownRenderer)
    parser.core.ruler.push("signs_of_code", _keep_signs_of_code)
    return parser
