"""Words as search sees them, and short forms of long text."""

import re
import string
import unicodedata
from functools import lru_cache

STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be because been before being but by can could did do
    does doing don for from had has have he her here him his how i if in into is it its just let me more my no
    not now of on once only or our out over please s she should so some such t than that the their them then
    there these they this those to too up us very was we were what when where which while who whom why will
    with would you your""".split()  # noqa: SIM905
)

_UNSPACED = re.compile(
    "([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff])"
)
_HUMP = re.compile(r"[A-Z](?:(?<=[a-z0-9].)|(?<=[A-Z].)(?=[a-z]{2}))")
_SHAPE_OF = bytes.maketrans(
    (string.ascii_uppercase + string.ascii_lowercase + string.digits).encode(),
    b"A" * 26 + b"a" * 26 + b"0" * 10,
)
_HUMP_TO_NAME_END = re.compile(rb"A(?:(?<=[a0].)|(?<=A.)(?=aa))[Aa0]*+")
_ACCENT = re.compile("[\u0300-\u036f]")
_UNPRINTABLE = re.compile(
    "\x1b\\[[0-9;?]{0,40}[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
)
_LONGEST_NAME = 80

LEFT_OUT = "characters left out …]"


def split_names(text: str) -> str:
    """`parseHTTPHeader` as `parse HTTP Header`, and scripts with no spaces as single characters."""
    return _UNSPACED.sub(r" \1 ", _HUMP.sub(r" \g<0>", text))


def extra_terms(text: str) -> str | None:
    """What the index must hold besides `text` itself for parts of its words to be found."""
    if not text.isascii() and _UNSPACED.search(text):
        return split_names(text)
    # A pattern runs through a text many times faster when it waits for one character than for one of many.
    shapes = text.encode("ascii", "replace").translate(_SHAPE_OF)
    names: dict[str, None] = {}
    position = 0
    while hump := _HUMP_TO_NAME_END.search(shapes, position):
        start = hump.start()
        while start > position and text[start - 1].isalnum():
            start -= 1
        position = hump.end()
        if position - start <= _LONGEST_NAME:  # anything longer is encoded data
            names[text[start:position]] = None
    return " ".join(map(_at_humps, names)) or None


@lru_cache(maxsize=4096)
def _at_humps(name: str) -> str:
    return _HUMP.sub(r" \g<0>", name)


def folded(text: str) -> str:
    """Without case or accents."""
    return text.lower() if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFD", text.lower()))


def storable(text: str) -> str:
    """Make text fit for SQLite: with no NUL and no half of a surrogate pair."""
    if not text.isascii():
        text = text.encode(errors="replace").decode()
    return text.replace("\0", " ")


def printable(text: str) -> str:
    """Without what a terminal would act on: escape sequences, control codes and changes of direction."""
    return _UNPRINTABLE.sub("", text)


def shortened(text: str, limit: int) -> str:
    """On one line, and at most `limit` characters. Redact first: a cut secret is no longer recognised."""
    line = " ".join(text.split(maxsplit=limit)[:limit])
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def without_middle(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}\n[… {len(text) - limit} {LEFT_OUT}\n{text[-limit // 2 :]}"


def counted(count: int, noun: str) -> str:
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{count:,} {noun if count == 1 else plural}"
