"""Secrets that are known by their place in a URL, a header, a statement or a manifest."""

import re
from collections.abc import Iterator

from cursor_chat_history.store.text.secrets import Span
from cursor_chat_history.store.text.secrets.screening import screen_for
from cursor_chat_history.store.text.secrets.values import UUID, is_placeholder

_QUOTED = r"""["']([^\n"']{3,256}+)["']"""
_CREDENTIAL = r"([\w.~+/-]{12,}+=*+)"
_PLACES = {
    "://": r"""://[^\s:/@"'`]{0,128}+:([^\s/"'`]{1,256})@(?=[\w\[$<{])""",
    "https://": r"https://([a-z0-9_-]{20,256}+)@",
    "bearer ": rf"bearer (?=[a-z.~+/_-]{{0,40}}\d){_CREDENTIAL}",
    "authorization": rf"""authorization["'\]]{{0,2}} ?[:=,] *+["']?(?:basic|token|bearer) {_CREDENTIAL}""",
    "cookie: ": r"cookie: [^\n]{0,300}?(?:sess|sid|auth|remember|jwt)[\w.-]{0,20}+=([\w.:%+/-]{12,}+)",
    "session=": rf"session=(?!{UUID})(?=[a-z]{{0,40}}\d)([\w%+/]{{20,}}+)",
    "sig=": r"sig=(?<=[?&]sig=)([\w%+/=-]{20,}+)",
    "signature=": r"signature=(?<=[?&-]signature=)([\w%+/=-]{20,}+)",
    "identified ": rf"identified (?:with \w{{1,40}} )?by {_QUOTED}(?!\.)",
    "convertto-securestring": rf"convertto-securestring (?:-string )?{_QUOTED}",
    "jwt.": rf"jwt\.(?:sign|verify|encode|decode)\((?:\w++|\{{[^\n{{}}]{{0,200}}+\}}), ?{_QUOTED}",
}
_PATTERNS = {word: re.compile(pattern, re.ASCII) for word, pattern in _PLACES.items()}

_may_have_place = screen_for([*_PLACES, "kind: ", "card"])

_KIND_SECRET = re.compile(r"""kind: ["']?secret["']?\r?$""", re.MULTILINE)
_DATA_BLOCK = re.compile(r"^( *+)(?:string)?data:\r?\n((?:\1 [^\n]*+\n?)++)", re.MULTILINE)
_ENTRY = re.compile(
    r"""^ ++(?:[\w.-]++: ++|(?![\w.-]++:|\#))(?![|>][+-]?\s)["']?([^\r\n"']++)""", re.MULTILINE
)
_DOCUMENT = re.compile(r"(?:(?!---|```)[^\n]*+\n?)++")

_CARD = re.compile(r"(?<![\w.-])[3-6]\d{3}(?:[ -]?\d){11,12}(?![\w-])")


def place_spans(text: str, lowered: str) -> Iterator[Span]:
    if not _may_have_place(lowered):
        return
    for word, pattern in _PATTERNS.items():
        if word in lowered:
            for found in pattern.finditer(lowered):
                if not is_placeholder(text[found.start(1) : found.end(1)]):
                    yield found.span(1)
    if ":" in text and _KIND_SECRET.search(lowered):
        yield from _kubernetes_values(text, lowered)
    if "card" in lowered:
        for found in _CARD.finditer(lowered):
            if _has_check_digit(found[0]):
                yield found.span()


def _kubernetes_values(text: str, lowered: str) -> Iterator[Span]:
    """Every value in a Secret is one, whatever its name."""
    for document in _DOCUMENT.finditer(lowered):
        if not _KIND_SECRET.search(lowered, *document.span()):
            continue
        for block in _DATA_BLOCK.finditer(lowered, *document.span()):
            for entry in _ENTRY.finditer(lowered, *block.span(2)):
                if not is_placeholder(text[entry.start(1) : entry.end(1)]):
                    yield entry.span(1)


def _has_check_digit(number: str) -> bool:
    """Luhn's test, which every card number passes and nine in ten other numbers fail."""
    digits = [int(character) for character in reversed(number) if character.isdigit()]
    doubled = [sum(divmod(2 * digit, 10)) for digit in digits[1::2]]
    return (sum(digits[::2]) + sum(doubled)) % 10 == 0
