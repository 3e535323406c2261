"""The words with which people give work up."""

import re
from collections.abc import Callable, Iterator, Sequence

from cursor_chat_history.linker.reasons.passages import passages_of
from cursor_chat_history.linker.reasons.quotes import as_text, sentences_with
from cursor_chat_history.linker.reasons.turns import SpokenMessage
from cursor_chat_history.store import Reason
from cursor_chat_history.store.patterns import lazy_regex

_TAKES_BACK = lazy_regex(
    r"""\b(?:revert(?:ed|ing)?|undo|roll(?:ed|ing)?[ ]?back|back[ ](?:that|it)[ ]out
    | scrap(?:ped)?|abandon(?:ed)?|(?:drop|discard|forget|shelve|park)[ ](?:that|this|it)
    | (?:don.t|not|won.t|never)[ ](?:merge|ship))\b""",
    re.IGNORECASE | re.VERBOSE,
)
_TURNS_AWAY = lazy_regex(
    r"""^\W*no(?:pe)?[,.!]
    | \b(?:get[ ]rid[ ]of|go[ ]back[ ]to|drop(?:ped)?|removed?|instead|rather[ ]than|no[ ]longer
    | (?:different|another|simpler|better|wrong)[ ](?:approach|way|design)
    | over.?(?:kill|engineer\w*|complicat\w*)|too[ ](?:complex|complicated|slow|fragile|risky|much)
    | (?:won.t|doesn.t|didn.t|does[ ]not|will[ ]not|can.t)[ ]work|(?:don.t|do[ ]not)[ ](?:want|need|like|use)
    | not[ ]needed|no[ ]need|unnecessary|redundant)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_FORBIDS_REMOVAL = lazy_regex(
    r"""\b(?:(?:don.?t|not|never|shouldn.?t|mustn.?t|didn.?t|can.?t|cannot|no[ ]need|without|stop
        | why[ ](?:did|have|would|are)[ ]you)
    (?:[ ](?:you|ever|just|have|to|be|been|want|ask|tell|mean|need|say|it|me)\b)*
    [ ](?:remov|drop|delet|revert|undo|discard|scrap|abandon|replac|roll|rip|get(?:ting)?[ ]rid
        | t(?:ake|aking)\b.*\bout))
    .*""",
    re.IGNORECASE | re.VERBOSE,
)
_KEEPS = lazy_regex(
    r"""(?:^\W*(?:please[ ]|just[ ]|let.s[ ]|we[ ](?:should|must)[ ])*
        (?:keep|leave|restore|(?:put|bring|add)\b(?=.*\bback\b))
    | \bstill[ ](?:need|want))\b(?!.*\bout\b).*""",
    re.IGNORECASE | re.VERBOSE,
)
_IS_NO_LOSS = lazy_regex(r"\b(?:duplicat\w+|redundant|unused|dead|leftover|complexity)\b", re.IGNORECASE)
_CLAUSE_END = lazy_regex(r"[,;:.!?](?:\s|$)|\s(?:but|and|[—–-])\s", re.IGNORECASE)
_NOT_PROSE = lazy_regex(r"""`[^`]*`|"[^"]*"|\S*\w/\w\S*""")


def takes_back(text: str) -> bool:
    """Tell whether the words plainly take work back, as "revert that" does."""
    return bool(_TAKES_BACK.search(_without_keeping(text)))


def gives_up(text: str) -> bool:
    """Tell whether the words take work back, or turn away from it."""
    return takes_back(text) or bool(_TURNS_AWAY.search(_without_keeping(text)))


def only_tidies_away(text: str) -> bool:
    """Tell whether the words remove what served no purpose, such as dead code."""
    return bool(_IS_NO_LOSS.search(text))


def asks_to_keep(text: str, is_named_in: Callable[[str], bool]) -> bool:
    """Tell whether the words want some work kept. "Don't remove it" does, unless it is given up by name."""
    clauses = _CLAUSE_END.split(text)
    if any(gives_up(clause) and is_named_in(clause) for clause in clauses):
        return False
    return any(_FORBIDS_REMOVAL.search(one) or (_KEEPS.search(one) and is_named_in(one)) for one in clauses)


def _without_keeping(text: str) -> str:
    """Give the prose without what forbids a removal, which has the very words of one."""
    prose = _NOT_PROSE.sub("", text)
    if not _FORBIDS_REMOVAL.search(prose):
        return prose
    # Joined so, an opening "No," is no longer a refusal.
    return "; ".join(_FORBIDS_REMOVAL.sub("", clause) for clause in _CLAUSE_END.split(prose))


def words_of_giving_up(messages: Sequence[SpokenMessage]) -> Iterator[Reason]:
    """Quote each passage that gives some work up, in the order said."""
    for passage in passages_of(messages):
        if gives_up(passage.text):
            whole = as_text(passage)
            text = sentences_with(whole, gives_up)
            yield Reason(
                text=text, speaker=passage.speaker, message_number=passage.message.number, passage=whole
            )
