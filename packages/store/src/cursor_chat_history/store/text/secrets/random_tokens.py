"""A long random token is a secret wherever it stands, unless it is known to be public."""

import re
from collections.abc import Iterator

from cursor_chat_history.store.text.secrets import Span
from cursor_chat_history.store.text.secrets.public_tokens import is_public
from cursor_chat_history.store.text.secrets.randomness import is_random
from cursor_chat_history.store.text.secrets.screening import screen_by
from cursor_chat_history.store.text.secrets.values import UUID

_SHORTEST = 20
_SHORTEST_WITH_SLASHES = 32
_LOOK_AROUND = 80

# Not straight after a backslash, where the first letter may be that of `\n`.
_RUN = re.compile(
    rf"(?:(?<=\\[nrt])|(?<![\w+/\\-]))(?:[\w+/-]|%2[BF]){{{_SHORTEST},}}+(?:(?:=|%3D){{1,2}}+(?![\w\"'$]\w))?",
    re.ASCII,
)
_SEGMENT = re.compile(rf"[^/]{{{_SHORTEST},}}")
_SEPARATOR = re.compile(r"[_+/=-]|%2[BF]|%3D")
_PLAIN_PART = re.compile(
    r"[A-Z]?[a-z]+|(?:[A-Z][a-z]{2,})+|[A-Z]+|\d*|(?:0x)?[0-9a-f]{6,}|[0-9A-F]{6,}|[vV]\d+|[\dT]+Z?"
)
_HEX = re.compile(r"(?:0x|[gvI])?(?:[0-9a-f]+|[0-9A-F]+)")
_UUID = re.compile(UUID)
_HEX_PREFIX = "(?:key|api|sk|secret|token|tok|pat|live)(?:[_-][a-z0-9]{1,8})?[_-]"
_PREFIXED_HEX = re.compile(rf"(?:[a-z]+[_-])?{_HEX_PREFIX}[0-9a-f]{{24,}}")
_DOTTED_REST = re.compile(r"(?:[.~][\w-]{6,}+)++", re.ASCII)

# Few names and paths have two of these: a digit inside a word, capitals close together, a pile of consonants.
_ODDITY = (
    "(?:[0-9][G-Zg-z]|[G-Zg-z][0-9]+[A-Za-z]|[a-z][A-Z][a-z]?[A-Z]|[A-Z]{2}[a-z]{1,2}[A-Z]"
    "|[b-df-hj-np-tv-xz]{5}|[B-DF-HJ-NP-TV-XZ]{5})"
)
SIGN = f"{_ODDITY}[A-Za-z0-9_+/-]*{_ODDITY}|{_HEX_PREFIX}[0-9a-f]{{24}}"
_may_be_random = screen_by(SIGN)


def random_token_spans(line: str) -> Iterator[Span]:
    for run in _RUN.finditer(line):
        if not _may_be_random(run[0]):
            continue
        for start, end in _tokens_in(run):
            token = line[start:end]
            is_candidate = _is_drawn_at_random(token) or _PREFIXED_HEX.fullmatch(token)
            if is_candidate and not is_public(token, *_around(line, start, end)):
                rest = _DOTTED_REST.match(line, end, end + _LOOK_AROUND)
                yield start, rest.end() if rest and is_random(rest[0]) else end


def _around(line: str, start: int, end: int) -> tuple[str, str]:
    return line[max(0, start - _LOOK_AROUND) : start], line[end : end + _LOOK_AROUND]


def _tokens_in(run: re.Match[str]) -> list[Span]:
    """Cut a run at its slashes, if they are those of a path."""
    if "/" not in run[0] or _is_base64(run[0]):
        return [run.span()]
    before, after = _around(run.string, *run.span())
    is_address = "://" in before.rpartition(" ")[2] + run[0][:3]
    if not is_address and is_public(run[0], before, after):
        return []
    return [segment.span() for segment in _SEGMENT.finditer(run.string, *run.span())]


def _is_base64(run: str) -> bool:
    """Whether the slashes in a run are a part of one token, and not of a path."""
    if "-" in run or "_" in run or run.startswith("//"):
        return False
    if "+" in run or run.endswith("="):
        return is_random(run)
    has_folder = any(
        re.fullmatch(r"[A-Z]?[a-z]{4,}|[a-z]{3,}[A-Z][a-z]+|[a-z]{3}|v\d", part) for part in run.split("/")
    )
    return len(run) >= _SHORTEST_WITH_SLASHES and not has_folder


def _is_drawn_at_random(token: str) -> bool:
    """Whether enough is random once words, numbers, hashes and UUIDs are set aside."""
    parts = _SEPARATOR.split(_UUID.sub("", token))
    mixed = "-".join(part for part in parts if not _is_plain(part))
    if re.fullmatch(r"[0-9a-fx-]*|[0-9A-Fx-]*", mixed) or not is_random(mixed):
        return False
    # A token's own dashes may have cut off a few letters that read as a word.
    return len(mixed) >= _SHORTEST or (len(mixed) >= 0.7 * len(token) and is_random(token))


def _is_plain(part: str) -> bool:
    if len(part) >= _SHORTEST:
        return bool(_HEX.fullmatch(part)) or not is_random(part)
    return bool(_PLAIN_PART.fullmatch(part))
