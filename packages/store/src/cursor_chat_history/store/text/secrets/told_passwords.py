"""A password-shaped value is one when the word for password or a user's name stands beside it.

The less a value looks like a password, the closer the cue must be.
"""

import re

from cursor_chat_history.store.text.secrets import cues, values

_TYPED_INTO_A_FIELD = re.compile(r"""[\]"')]*(?:, ?|\.(?:type|fill|send_? ?keys|set_? ?value)\()["']""")
_REST_OF_A_NAME = re.compile(r"""(?!.*(?:hash|algo|file|name|type|enc))\w+["']? ?[=:] ?["']?""")
_LEADS_TO_A_NAME = re.compile(r"\b(?:for|of|in|on|at|by|from|user|with)\b|[^ ]\Z")
_HAS_ANOTHER_SENSE = re.compile(r"\b(?:pass|pin|pwd|kode|unlocks?)\W?\Z")

_AFTER_A_USER = re.compile(r"""(?:^|[\s(`"'])(?P<user>[\w.@+-]{1,40}+)[`"']?(?P<joint> / |[/:])[`"']?\Z""")
_AFTER_A_QUOTED_USER = re.compile(r"""["'](?P<user>[\w.@+-]++)["'], ?["']\Z""")
_AFTER_A_USER_IN_PROSE = re.compile(
    r"""(?:\b(?:as|with) \S+|@\S+|\bin)["'`]? (?:with|and|using|\|) ["'`]?\Z"""
)
_USUAL_USERS = ("admin", "root", "sa")
_LABELS_THE_USER = re.compile(r"login|user(?:name)?|name|account|author")
_SPEAKS_OF_A_LOGIN = re.compile(
    r"(?:log(?:ged|ging)? ?[io]n|sign ?in|cred(?:ential)?s|account|basic auth|/pass\w*)[ :(]"
)
_LEADS_TO_A_PASSWORD = re.compile(
    r"""(?:\b(?:with|and|using|try|use|mit|und|avec|et|con|y|com|e|auth) |[,:：|/、，] ?| - |@\S+ )["'`]?\Z"""
)


def is_told_as_pin(before: str, after: str) -> bool:
    """Whether a number is given as a PIN or a password, and is not a count of something."""
    between = cues.since_last(cues.PASSWORD, before)
    if between is None or not cues.is_adjacent(between) or re.search(r"\bpass\b", before):
        return False
    is_a_count = bool(re.match(r" ?\w", after))
    return not is_a_count and bool(re.search(r"[:=：是]|\bis", before[-len(between) - 2 :]))


def is_told_as_password(word: str, before: str, after: str) -> bool:
    if cues.is_named_afterwards(cues.PASSWORD, after):
        return True
    between = cues.since_last(cues.PASSWORD, before)
    if between is None:
        return False
    if cues.is_adjacent(between) or _REST_OF_A_NAME.fullmatch(between):
        return True
    if _TYPED_INTO_A_FIELD.fullmatch(between):
        return True
    is_strong = values.is_strong_password(word)
    if _HAS_ANOTHER_SENSE.search(before, 0, len(before) - len(between)):
        return is_strong and (cues.leads_up_to_value(between) or between == "with ")
    if is_strong:
        return not before.endswith("/")
    if cues.leads_up_to_value(between):
        return not between.endswith(" on ")  # "is" in Finnish, but not this far from the cue
    is_near = len(between.split()) <= 2 and cues.is_prose(between)
    return is_near and not word.isupper() and not _LEADS_TO_A_NAME.search(between)


def is_told_as_login(word: str, before: str, after: str) -> bool:
    """Whether the word stands where a password would, after a user's name."""
    is_strong = values.is_strong_password(word)
    pair = _AFTER_A_USER.search(before)
    if cues.since_last(cues.LOGIN, before) is None:
        if pair is None or not is_strong:
            return False
        return pair["joint"] == " / " or bool(cues.LOGIN.search(after[:30]))
    if pair and not _LABELS_THE_USER.fullmatch(pair["user"]):
        return is_strong or _is_surely_a_login(pair, word)
    if before.endswith("/"):
        return False  # a path
    if pair or before.endswith("="):  # where the user's own name would stand
        return is_strong and not word.isalnum()
    listed = _AFTER_A_QUOTED_USER.search(before)
    if listed:
        user = listed["user"]
        return user in _USUAL_USERS or (is_strong and not _LABELS_THE_USER.fullmatch(user))
    if _LEADS_TO_A_PASSWORD.search(before):
        return is_strong or bool(_SPEAKS_OF_A_LOGIN.search(before) and _AFTER_A_USER_IN_PROSE.search(before))
    return is_strong and bool(re.search(r"\d", word) and re.search(r"[!@#$%^&]", word))


def _is_surely_a_login(pair: re.Match[str], word: str) -> bool:
    """A pair with a weak password could as well be a branch, an image's tag, or a user and a group."""
    if "chown " in pair.string:
        return False
    if pair["user"] in _USUAL_USERS or "@" in pair["user"] or _SPEAKS_OF_A_LOGIN.search(pair.string):
        return True
    return pair["joint"] == " / " and bool(re.search(r"\d\d", word))
