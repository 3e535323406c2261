"""Fenced code in Markdown."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_AFTER_LINE_END = re.compile(r"(?<=\n)|(?<=\r)(?!\n)")
_LONGEST_LANGUAGE = 30


class CodeBlock(NamedTuple):
    start_line: int
    end_line: int
    """The block's extent, fences included, counted from 0. The end is the line after it."""
    label: str
    code: str

    @property
    def language(self) -> str:
        """The language as the label spells it, such as `py`."""
        word = next(iter(self.label.split()), "text").lower()
        if ":" in word:  # a label may name a file, as in `12:30:src/app.py`
            word = PurePosixPath(word).suffix[1:] or "text"
        return word[:_LONGEST_LANGUAGE]


def find_blocks(text: str) -> list[CodeBlock]:
    if "`" not in text and "~" not in text:
        return []
    marks = [text.find(fence) for fence in ("```", "~~~") if fence in text]
    if not marks:
        return []

    # The parser is slow, and whole paragraphs before the first fence have no bearing on it.
    prose = text[: text.rfind("\n\n", 0, min(marks)) + 1]
    skipped = prose.count("\n") + prose.count("\r") - prose.count("\r\n")
    return [
        CodeBlock(skipped + token.map[0], skipped + token.map[1], token.info.strip(), token.content)
        for token in _parser().parse(text[len(prose) :])
        if token.type == "fence" and token.map
    ]


def prose_and_blocks(text: str) -> Iterator[str | CodeBlock]:
    """Split text into its prose and its blocks, in order."""
    blocks = find_blocks(text)
    lines = _AFTER_LINE_END.split(text) if blocks else [text]
    reached = 0
    for block in blocks:
        yield "".join(lines[reached : block.start_line])
        yield block
        reached = block.end_line
    yield "".join(lines[reached:])


def code_of(text: str) -> str:
    return "".join(block.code for block in find_blocks(text))


def prose_of(text: str) -> str:
    return "".join(part for part in prose_and_blocks(text) if isinstance(part, str))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # With no other rule, a fence counts however far it is indented, as people mean it in a chat.
    return MarkdownIt("zero").enable("fence").disable(["inline", "text_join"])
