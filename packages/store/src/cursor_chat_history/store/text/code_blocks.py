"""Fenced code in Markdown."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

_FENCE = re.compile(r"^[ \t]*+(`{3,}+(?![^\n`]*+`)|~{3,}+)([^\n]*+)\n?", re.MULTILINE)
LANGUAGES = {
    "py": "python",
    "pyi": "python",
    "ts": "typescript",
    "tsx": "typescript",
    "js": "javascript",
    "jsx": "javascript",
    "mjs": "javascript",
    "cjs": "javascript",
    "rs": "rust",
    "rb": "ruby",
    "sh": "shell",
    "bash": "shell",
    "zsh": "shell",
    "md": "markdown",
    "mdx": "markdown",
    "yml": "yaml",
    "kt": "kotlin",
    "cs": "csharp",
    "cc": "cpp",
    "hpp": "cpp",
    "h": "c",
    "golang": "go",
    "txt": "text",
}


class CodeBlock(NamedTuple):
    start: int
    end: int
    """The block's extent in the text, fences included."""
    fence: str
    label: str
    code: str
    closed: bool

    @property
    def language(self) -> str:
        word = next(iter(self.label.split()), "text").lower()
        if ":" in word:  # Cursor labels a quotation `12:30:src/app.py`, and older edits `python:app.py`
            return language_of(word)
        return LANGUAGES.get(word, word[:30])


def language_of(path: str) -> str:
    extension = PurePosixPath(path).suffix[1:].lower() or "text"
    return LANGUAGES.get(extension, extension)


def find(text: str) -> Iterator[CodeBlock]:
    if "```" not in text and "~~~" not in text:
        return
    opening = None
    for line in _FENCE.finditer(text):
        if opening is None:
            opening = line
        elif line[1].startswith(opening[1]) and not line[2].strip():
            code = text[opening.end() : line.start()]
            yield CodeBlock(opening.start(), line.end(), opening[1], opening[2].strip(), code, True)
            opening = None
    if opening:
        yield CodeBlock(
            opening.start(), len(text), opening[1], opening[2].strip(), text[opening.end() :], False
        )


def split(text: str) -> Iterator[str | CodeBlock]:
    """The prose and the blocks, in order."""
    position = 0
    for block in find(text):
        yield text[position : block.start]
        yield block
        position = block.end
    yield text[position:]


def code_of(text: str) -> str:
    return "".join(block.code for block in find(text))


def prose_of(text: str) -> str:
    return "".join(part for part in split(text) if isinstance(part, str))
