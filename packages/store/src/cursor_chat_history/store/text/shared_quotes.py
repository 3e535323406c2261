"""What a quote must not hold when it is published. One that is refused costs only the next best."""

import os
import re
from collections.abc import Iterable

from cursor_chat_history.store.text.marks import PRIVATE_MARK
from cursor_chat_history.store.text.redaction import redact
from cursor_chat_history.store.text.secrets.values import looks_random
from cursor_chat_history.store.text.words import printable

_PATH_CHARACTER = r"""[^\s`'"<>()\[\]{},;]"""
_HOME_PATH = re.compile(
    rf"""(?:(?<![\w./~-])(?:file://)?(?:[A-Za-z]:|/mnt/\w|/var)?[\\/]+(?:(?:home|Users)[\\/]+[^\\/\s`'"]+|root\b)
    |(?<![\w/])(?:~|\$HOME)(?=[\\/]))(?P<rest>{_PATH_CHARACTER}*)""",
    re.VERBOSE,
)
_PERSONAL = re.compile(
    r"(?<!git)(?<=\w)@[\w-]+\.[A-Za-z]{2}|(?<!\w)\d(?:[ -]?\d){12,18}(?!\w)|-(?:Users|home)-\w+-"
)
_GIVES_A_PASSWORD = re.compile(
    r"""\b(?:pass(?:word|phrase|code)|passwd|pin|cvv)\b.{0,30}?
    (?:[=:"'“`]|\b(?:to|is|was|as)[ ](?!(?:the|an?|not|never|only|\w+ed|\w+ing)\b))""",
    re.IGNORECASE | re.VERBOSE,
)
_LONG_WORD = re.compile(r"[A-Za-z0-9+=_-]{20,}")


def as_published(quote: str, project_folders: Iterable[str]) -> str | None:
    """Give the quote with no path of its writer's machine in it. None if it must not be published at all."""
    text = printable(quote)
    for folder in sorted(filter(None, project_folders), key=len, reverse=True):
        text = _with_folder_as(text, folder, ".")
    text = _with_folder_as(text, os.path.expanduser("~").replace("\\", "/"), "~")
    text = _HOME_PATH.sub(_last_part, text)
    if PRIVATE_MARK[:-1] in text or redact(text) != text:
        return None
    if _PERSONAL.search(text) or _GIVES_A_PASSWORD.search(text):
        return None
    if any(re.search(r"\d", word) and looks_random(word) for word in _LONG_WORD.findall(text)):
        return None
    return text


def _with_folder_as(text: str, folder: str, name: str) -> str:
    if not folder.strip("/"):
        return text
    spellings = r"[\\/]+".join(map(re.escape, folder.split("/")))
    return re.sub(rf"(?<![\w.]){spellings}(?![\w-]|\.\w)", name, text, flags=re.IGNORECASE)


def _last_part(path: re.Match[str]) -> str:
    last = re.split(r"[\\/]", path["rest"].rstrip("\\/"))[-1]
    return f"…/{last}" if last else "~"
