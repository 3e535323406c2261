"""The words with which people give work up."""

import re
from collections.abc import Iterator, Sequence

from cursor_chat_history.linker.reasons.passages import passages_of
from cursor_chat_history.linker.reasons.quotes import as_text, sentences_with
from cursor_chat_history.linker.reasons.turns import SpokenMessage
from cursor_chat_history.store import Reason

_TAKES_BACK = re.compile(
    r"""\b(?:revert(?:ed|ing)?|undo|roll(?:ed|ing)?[ ]?back|back[ ](?:that|it)[ ]out
    | scrap(?:ped)?|abandon(?:ed)?|(?:drop|discard|forget|shelve|park)[ ](?:that|this|it)
    | (?:don.t|not|won.t|never)[ ](?:merge|ship))\b""",
    re.IGNORECASE | re.VERBOSE,
)
_TURNS_AWAY = re.compile(
    r"""^\W*no(?:pe)?[,.!]
    | \b(?:get[ ]rid[ ]of|go[ ]back[ ]to|drop(?:ped)?|removed?|instead|rather[ ]than|no[ ]longer
    | (?:different|another|simpler|better|wrong)[ ](?:approach|way|design)
    | over.?(?:kill|engineer\w*|complicat\w*)|too[ ](?:complex|complicated|slow|fragile|risky|much)
    | (?:won.t|doesn.t|didn.t|does[ ]not|will[ ]not|can.t)[ ]work|(?:don.t|do[ ]not)[ ](?:want|need|like|use)
    | not[ ]needed|no[ ]need|unnecessary|redundant)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_NOT_PROSE = re.compile(r"""`[^`]*`|"[^"]*"|\S*\w/\w\S*""")


def takes_back(text: str) -> bool:
    """Tell whether the words plainly take work back, as "revert that" does."""
    return bool(_TAKES_BACK.search(_NOT_PROSE.sub("", text)))


def gives_up(text: str) -> bool:
    """Tell whether the words take work back, or turn away from it."""
    return takes_back(text) or bool(_TURNS_AWAY.search(_NOT_PROSE.sub("", text)))


def words_of_giving_up(messages: Sequence[SpokenMessage]) -> Iterator[Reason]:
    """Quote each passage that gives some work up, in the order said."""
    for passage in passages_of(messages):
        if gives_up(passage.text):
            whole = as_text(passage)
            text = sentences_with(whole, gives_up)
            yield Reason(
                text=text, speaker=passage.speaker, message_number=passage.message.number, passage=whole
            )
