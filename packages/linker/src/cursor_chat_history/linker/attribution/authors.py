"""Whose commit it is. The conversations on a machine are its user's, and seldom explain anybody else's."""

import re
from typing import NamedTuple

# "Le Bot" is a family name, so a plain name must be one word, such as `release-bot`.
_BOT = re.compile(r"\[bot\]|^(?:dependabot|renovate|github-actions)\b|^\S+[._-]bot <", re.IGNORECASE)


class Identity(NamedTuple):
    """A person as git's settings give them. Either part may be empty."""

    name: str
    email: str


def is_bot(author: str) -> bool:
    return bool(_BOT.search(author))


def is_by(author: str, user: Identity) -> bool | None:
    """A host that squashes a branch may change the address, and people spell their names in several ways."""
    if not any(user):
        return None
    name, _, email = author.casefold().removesuffix(">").rpartition(" <")
    return name == user.name.casefold() or email == user.email.casefold()
