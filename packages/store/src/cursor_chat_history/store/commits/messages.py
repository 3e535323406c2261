"""The parts of a commit's message."""

import re
from typing import NamedTuple

_CO_AUTHOR = re.compile(r"^co-authored-by: *(.+)$", re.IGNORECASE | re.MULTILINE)
# Signatures, and the ids that tools add. Trailers that refer to an issue or a page are worth reading.
_BOOKKEEPING = re.compile(
    r"^(?:(?:co-authored|signed-off)-by:.*|\w+(?:-\w+)+: [\w-]*\d[\w-]{6,}|\W*Generated with \[.*)$\n?",
    re.IGNORECASE | re.MULTILINE,
)


class MessageParts(NamedTuple):
    subject: str
    body: str
    co_authors: list[str]


def split_message(message: str) -> MessageParts:
    subject, _, rest = message.replace("\r\n", "\n").partition("\n")
    co_authors = dict.fromkeys(name.strip() for name in _CO_AUTHOR.findall(rest))
    return MessageParts(subject, _BOOKKEEPING.sub("", rest).strip(), list(co_authors))
