"""How a value stands to a cue, which is a word such as "password" or "key" in the sentence around it."""

import re

from cursor_chat_history.store.text.secrets import vocabulary

PASSWORD = re.compile(vocabulary.PASSWORD)
KEY = re.compile(vocabulary.KEY)
LOGIN = re.compile(vocabulary.LOGIN + r"|[a-z0-9]@[a-z0-9.-]{1,40}\.[a-z]{2,6}")  # or an email address

_IS = r"is|was|to|now|ist|lautet|est|es|é|è|är|er|on|je|jest|adalah|là|это"
_ONLY_A_JOINT = re.compile(rf"""(?:[\s:=>"'`*|{{“«→「：—–-]|\b(?:{_IS})\b|[是为為はを은는]|です)*+""")
_ENDS_IN_A_JOINT = re.compile(rf"""(?:\b(?:{_IS}|it's) |^s |[:：是为は=] ?|--[a-z]+ )["'`]?\Z""")
_ENDS_A_THOUGHT = re.compile(r"[.!?] +[a-z]+ [a-z]+ |[;}]|\{.")
_CODE = re.compile(r"""[{}\[\]<>/|]|["'],|\w\(""")
_NAMES_WHAT_CAME_BEFORE = re.compile(
    r"""["'`*]* (?:\(|(?:is|as|for|in|into|als|como|comme|ist|est|es) )(?:\w+ ){0,3}"""
)
_LONGEST_CUE = 12


def since_last(cue: re.Pattern[str], before: str) -> str | None:
    """Give what stands between the last such cue and the value. None if the same thought has no such cue."""
    matches = list(cue.finditer(before))
    if not matches or _ENDS_A_THOUGHT.search(before, matches[-1].end()):
        return None
    return before[matches[-1].end() :]


def is_named_afterwards(cue: re.Pattern[str], after: str) -> bool:
    """As in "use … as the password"."""
    joint = _NAMES_WHAT_CAME_BEFORE.match(after)
    return bool(joint and cue.search(after, 0, joint.end() + _LONGEST_CUE))


def is_adjacent(between: str) -> bool:
    """Whether only punctuation or "is" parts the cue from the value."""
    return bool(_ONLY_A_JOINT.fullmatch(between))


def leads_up_to_value(between: str) -> bool:
    """As in "the password for the staging box is …"."""
    return is_prose(between) and bool(_ENDS_IN_A_JOINT.search(between))


def is_prose(between: str) -> bool:
    return not _CODE.search(between.replace("<<<", ""))
