"""Chat text as HTML. It may quote any web page, so its HTML stays text and nothing in it is loaded."""

from collections.abc import Sequence
from functools import cache
from html import escape

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markdown_it.utils import EnvType, OptionsDict
from markupsafe import Markup

from cursor_chat_history.store.text import printable
from cursor_chat_history.web.rendering.highlighting import highlight_block

_OWN_HEADING_LEVELS = 2


def as_html(text: str) -> Markup:
    return Markup(_parser().render(printable(text)))


def as_inline_html(text: str) -> Markup:
    """Render a quotation, which may have been cut out of a list or a table."""
    return Markup(_parser().renderInline(printable(text)))


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Any other link stays text. One to a path would lead into this page, as if it were ours."""
        return url.lower().startswith(("http://", "https://"))


class _Renderer(RendererHTML):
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
def _parser() -> MarkdownIt:
    options = {"html": False, "breaks": True, "highlight": _fenced}
    return _Parser("js-default", options, renderer_cls=_Renderer)


def _fenced(code: str, language: str, _attributes: str) -> str:
    return str(highlight_block(language, code.removesuffix("\n")))
