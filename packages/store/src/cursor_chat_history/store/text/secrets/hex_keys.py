"""Keys in hex, or shaped like a UUID, that only their place in an address or a setting tells from a hash."""

import re
from collections.abc import Iterator

from cursor_chat_history.store.text.secrets import Span, values
from cursor_chat_history.store.text.secrets.public_tokens import has_public_label, is_public

_ADDRESS = re.compile(r"(?:https?|wss?)://[\w.:-]++(?P<path>/[\w./@:-]{0,400}+)")
_SEGMENT = re.compile(rf"(?<=/)(?:[0-9a-f]{{24,}}+|{values.UUID})(?=[/@]|\.?\Z)")
_GRANTS_ACCESS = re.compile(
    r"(?i)hooks?|\bping\b|\b(?:key|token|secret|reset|invite|magic|integration|private)/|/reset-"
)
_NAMES_AN_OBJECT = re.compile(r"git(?:hub|lab)|/(?:commits?|blob|tree|raw|runs)/|cdn|static|assets|notion")
_AFTER_THE_HOST_OR_VERSION = re.compile(r"(?:/api|(?:/\w+)?/v\d)?/")
_HOST_OF_AN_API = re.compile(r"[/.-](?:api|rpc)[.-][\w.-]+/[\w/]*\Z")

_VARIABLE = re.compile(r"""\b([A-Z][A-Z0-9_]{2,60}+)=["']?([0-9a-f]{32,}+)(?![\w.-])""")
_NAMES_A_HASH = re.compile(r"SHA|SUM|HASH|MD5|DIGEST|COMMIT|REV|REF|TAG|HEAD|BASE|GIT|IMAGE|_ID|TREE|ZONE")
_COMMIT_LENGTH = 40

SIGN = rf"://[^ \n]*/(?:[0-9a-f]{{24}}|{values.UUID})|[A-Z]=[\x22']?[0-9a-f]{{32}}"


def hex_key_spans(line: str) -> Iterator[Span]:
    for address in _ADDRESS.finditer(line):
        for segment in _SEGMENT.finditer(line, *address.span("path")):
            if _is_key_in_address(address, segment):
                yield segment.span()
    for found in _VARIABLE.finditer(line):
        name, value = found.groups()
        if len(value) != _COMMIT_LENGTH and not _NAMES_A_HASH.search(name) and not has_public_label(name):
            yield found.span(2)


def _is_key_in_address(address: re.Match[str], segment: re.Match[str]) -> bool:
    before = address.string[address.start() : segment.start()]
    if _NAMES_AN_OBJECT.search(before):
        return False
    if _GRANTS_ACCESS.search(before):
        return True
    if "-" in segment[0] or is_public(segment[0], before, ""):
        return False
    path = address.string[address.start("path") : segment.start()]
    return bool(_AFTER_THE_HOST_OR_VERSION.fullmatch(path) or _HOST_OF_AN_API.search(before))
