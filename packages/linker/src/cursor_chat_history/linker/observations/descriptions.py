"""Telling whether a comment or a name describes code in English, the only language that the guards know."""

import re

from cursor_chat_history.linker.observations.english import is_known_verb
from cursor_chat_history.linker.observations.guards import as_words
from cursor_chat_history.store.patterns import lazy_regex

_ENGLISH_WORD = lazy_regex(
    r"\b(?:the|of|for|and|with|without|from|to|into|by|on|at|it|its|is|are|that|which|when|if|not"
    r"|should|then|[a-z]{3,}(?:ed|ing))\b"
)
_DESCRIBING_VERBS = """
    add build calculate check collect compute convert count create derive detect extract fetch filter find
    format generate get give handle list load look make map normalize parse provide read render resolve
    restore return round sort split sum tell test turn validate verify wrap yield
"""
_OPENS_DESCRIPTION = lazy_regex(
    rf"""(?:{"|".join(_DESCRIBING_VERBS.split())}|an?|the|(?!always)[a-z]+[^\Wsu]s)[ ]
    |(?:(?!(?:the|an?|all|any|every|each|this|to)[ ])\S+[ ]){{1,4}}(?:of|for|that|which)[ ]""",
    re.VERBOSE,
)
_NO_DESCRIPTION = lazy_regex(
    # It speaks of people, of what ought to be, or of what is yet to be done.
    r"\b(?:i(?![/.])|me|my|we|us|our|should|must|shall|ought|(?:can|may) be|(?:safe|free|fine|ok|okay) to"
    r"|do not|don['’]t|this (?:folder|directory|repo\w*)|todo|fixme|xxx|hack|wip|not yet)\b"
    r"|^(?:note|warning|important)s?\b"
    # It has what may be a password.
    r"|\b[a-z]{6,}\d+\b"
)
_LONGEST_TERM = 5
"""In words. A longer name may be a sentence."""


def describes_code(comment: str, name: str) -> bool:
    """Tell whether the comment on a definition or file of this name says what it is or does, and no more."""
    text = as_words(comment).lower()
    opening = text.partition(" ")[0]
    is_its_own_verb = "." not in name and opening == as_words(name).lower().partition(" ")[0]
    opens_well = is_its_own_verb or bool(_OPENS_DESCRIPTION.match(comment.lower()))
    return opens_well and is_english(text) and not _NO_DESCRIPTION.search(text)


def is_readable_name(name: str) -> bool:
    """Tell whether a name is too short to say much, or else is in English."""
    text = as_words(name).lower().removeprefix("test ")
    return len(text.split()) < _LONGEST_TERM or is_english(text)


def is_english(text: str) -> bool:
    """Tell whether a text in lower case has English words, and no other alphabet."""
    words = re.findall(r"[^\W\d]+", text)
    verbs = _DESCRIBING_VERBS.split()
    stems = (stem for word in words for stem in (word, word.removesuffix("s"), word.removesuffix("es")))
    has_verb = any(stem != "test" and (stem in verbs or is_known_verb(stem)) for stem in stems)
    return all(map(str.isascii, words)) and (has_verb or bool(_ENGLISH_WORD.search(text)))
