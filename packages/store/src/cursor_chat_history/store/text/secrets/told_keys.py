"""A value that could be a hash or an id is a key when the sentence around it says so."""

import re
import string

from cursor_chat_history.store.text.secrets import cues, values
from cursor_chat_history.store.text.secrets.randomness import is_random

_HEX = re.compile(
    r"(?:[A-Za-z]{1,8}[_-]?)??(?=\w*\d)(?=\w*[a-fA-F])[0-9a-fA-F]{16,}[A-Z]{0,4}(?:-\w{2,10}){0,2}"
)
_GROUPS = re.compile(r"(?:[A-Za-z0-9]{4,6}-)+[A-Za-z0-9]{4,6}")
_UUID = re.compile(values.UUID)
_COMMIT_LENGTH = 40

_OTHER_KIND_OF_KEY = re.compile(
    r"""(?:primary|foreign|public|pub|publishable|idempotency|partition|sort|row|object|s3|pgp|host|dedup\w*
        |lookup|map|index|redis|storage|page|next|site|restore)[ _-]?(?:key|token)
    | \b(?:cached?|gpg|hash\w*|sha\d*|md5|digest|checksum|fingerprint)\b""",
    re.VERBOSE,
)
_OTHER_THING = re.compile(r"\b(?:commit|error|ids?|uuid|rev|etag|trace|request|branch)\b")
_TELLS_WHERE = re.compile(r"\b(?:in|at|from|since|by) \W?\Z")
_KEY_OF_AN_ITEM = re.compile(r"""(?:(?:^\s*|[{,] ?|["'])key["']? ?[:=]|\skey=)\W*\Z""")


def is_key_shaped(word: str) -> bool:
    if _HEX.fullmatch(word) or _UUID.fullmatch(word):
        return word not in string.hexdigits
    if _GROUPS.fullmatch(word):  # a licence or a recovery code
        return len(word) > 10 and is_random(word) and values.looks_random(word.replace("-", ""))
    is_short_hash = bool(re.fullmatch(r"[0-9a-f]+", word))
    return len(word) >= 12 and word.isalnum() and is_random(word) and not is_short_hash


def is_told_as_key(word: str, before: str, after: str) -> bool:
    if _speaks_of_something_else(before, after):
        return False
    if cues.is_named_afterwards(cues.KEY, after):
        return True
    is_uuid = bool(_UUID.fullmatch(word))
    between = cues.since_last(cues.KEY, before)
    if between is None and not re.search(r"\bpass\b", before):
        between = cues.since_last(cues.PASSWORD, before)
    if between is None:
        return before.endswith(("login=", "login ")) and not is_uuid  # a token in place of a user's name
    if before.endswith("/") or _OTHER_THING.search(between) or (is_uuid and _KEY_OF_AN_ITEM.search(before)):
        return False
    if cues.is_adjacent(between):
        return True
    if is_uuid or len(word) == _COMMIT_LENGTH:  # far more often ids, which stand near any word
        return cues.leads_up_to_value(between)
    return cues.is_prose(between) and not _TELLS_WHERE.search(between)


def is_chosen_key(word: str, before: str) -> bool:
    """Whether a password-shaped word is given as a key or a secret, as people make those up too."""
    between = cues.since_last(cues.KEY, before)
    if between is None or not values.is_strong_password(word) or _speaks_of_something_else(before, ""):
        return False
    return cues.is_adjacent(between) or between.rstrip("\"' ").endswith("--value")


def _speaks_of_something_else(before: str, after: str) -> bool:
    return bool(_OTHER_KIND_OF_KEY.search(before[-40:]) or re.match(r" (?:commit|hash|branch)", after))
