"""The words with which work was given up, when no edit took it out: a `git checkout`, say, or a rewind."""

import re
from collections.abc import Sequence

from cursor_chat_history.linker.reasons.passages import passages_of
from cursor_chat_history.linker.reasons.quoting import as_text, sentences_with
from cursor_chat_history.linker.reasons.vocabulary import terms_of
from cursor_chat_history.linker.reasons.worth import gives_up
from cursor_chat_history.store import Reason
from cursor_chat_history.store.conversations import Said

_TAKES_BACK = re.compile(
    r"\b(?:revert\w*|undo|roll(?:ed|ing)? ?back|back (?:that|it) out|scrap\w*|abandon\w*|discard\w*"
    r"|(?:drop|forget|shelve|park) (?:that|this|it)|(?:don.t|not|won.t|never) (?:merge|ship)\w*)\b",
    re.IGNORECASE,
)
_FEWEST_SHARED_TERMS = 2


def words_of_giving_up(later: Sequence[Said], code: str) -> Reason | None:
    """Only words that plainly take work back count, since no edit ties them to it."""
    about = terms_of(code)
    for passage in passages_of(later):
        is_about_it = len(terms_of(passage.text) & about) >= _FEWEST_SHARED_TERMS
        takes_back = bool(_TAKES_BACK.search(passage.text))
        if passage.speaker == "user":
            counts = takes_back or (is_about_it and gives_up(passage.text))
        else:
            counts = takes_back and is_about_it
        if counts:
            whole = as_text(passage)
            text = sentences_with(whole, lambda run: bool(_TAKES_BACK.search(run)) or gives_up(run))
            return Reason(
                text=text, speaker=passage.speaker, message_number=passage.message.number, passage=whole
            )
    return None
