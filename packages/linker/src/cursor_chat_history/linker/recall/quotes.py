"""The form in which the hook tells reasons and refusals."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cursor_chat_history.linker.reasons.model import fitted_model
from cursor_chat_history.linker.reasons.passages import terms_of
from cursor_chat_history.linker.reasons.quotes import sentences_of
from cursor_chat_history.linker.reasons.rank import describes_earlier_code
from cursor_chat_history.linker.reasons.subject import Subject
from cursor_chat_history.linker.recall.refusals import Refusal, is_plain_no
from cursor_chat_history.store import Reason
from cursor_chat_history.store.checksums import checksum_of
from cursor_chat_history.store.marks import RECALL_CLOSES, RECALL_OPENS
from cursor_chat_history.store.patterns import lazy_regex
from cursor_chat_history.store.words import printable, shortened

_LONGEST_NAME = 30
_LONGEST_REQUEST = 100
_MOST_BYTES_A_QUOTE = 450
_FEWEST_TERMS = 3
_MOST_WORDS_OF_A_REMARK = 9
_TELLS_WHY = 0.6
_LEAD_OF_A_COMMIT = 0.05
"""Its message was written for someone who has not seen the chat, so it goes before a quote of like worth."""
_WORTH_OF_CERTAINTY = 100
_WORTH_OF_A_REFUSAL = 101
_SPEAKERS = {"user": "the user", "assistant": "the agent", "plan": "the plan", "commit": "the commit"}
_REFUSALS = {
    "edit": "the user, refusing an earlier edit",
    "proposal": "the user, refusing an earlier proposal",
    "work": "the user, having earlier work taken back",
}
# Agents are handed our note inside tags, and a quote must not be able to close those or ours.
_TAG = lazy_regex(r"<(?=/|[a-z]+[-_][a-z])", re.IGNORECASE)
_CHANGES_THE_SUBJECT = lazy_regex(
    r"(?:(?:oh|and),? )*(?:also|by the way|btw|unrelated|separately|on another note|p\.?s)\b", re.IGNORECASE
)
_OUR_MARKS = lazy_regex("|".join(map(re.escape, (RECALL_OPENS, RECALL_CLOSES))), re.IGNORECASE)


class Quote(NamedTuple):
    """A reason or a refusal, as it is stored for the hook."""

    text: str
    speaker: str
    """As the agent is told it."""
    worth: int
    """The hook tells the worthiest first."""
    about: list[str]
    """The checksums of the lines that it explains, if not all of its author's. They must all be left."""
    caveat: str = ""
    """What keeps it from being read as a description of today's code."""
    is_refusal: bool = False
    refused: str = ""
    """The agent's sentence or line that was turned down."""
    dropped: Sequence[str] = ()
    """The checksums of the lines that were taken back. It is not told once they have returned."""


def quote_of_reason(reason: Reason, block: Subject, worth: float) -> Quote:
    """Word a reason for a block of lines."""
    if reason.speaker == "commit":
        worth = min(worth + _LEAD_OF_A_COMMIT, 1)
    quote = _quote_of(reason, worth)._replace(about=list(map(checksum_of, block.lines)))
    # The ranker misses many a fault that is told in the present tense. When it was said is certain.
    is_earlier = 0 < (reason.message_number or 0) < block.message_number
    is_short_request = reason.speaker == "user" and len(reason.text) <= _LONGEST_REQUEST
    if is_earlier and (reason.before_change or not is_short_request):
        return quote._replace(caveat="before these lines were written")
    return quote


def quote_of_teammate(reason: Reason, shared_by: str) -> Quote:
    """Word a reason that a teammate shared. Only its words show whether it is a refusal, or an old fault."""
    marked = reason.model_copy(update={"before_change": describes_earlier_code(reason.text)})
    quote = _quote_of(marked, reason.likelihood)
    is_reply = reason.speaker == "user" and reason.message_number != 1
    if is_reply and is_plain_no(reason.text):
        quote = quote._replace(caveat="refusing something earlier", worth=_WORTH_OF_A_REFUSAL)
    name = shortened(re.sub(r"[^\w .-]", "", shared_by.partition(" <")[0]), _LONGEST_NAME)
    return quote._replace(speaker=f"{quote.speaker} in a chat shared by {name}")


def quote_of_refusal(refusal: Refusal) -> Quote:
    """Word a refusal. It goes before any reason, since an agent is likely to try the same again."""
    code = terms_of("\n".join([*refusal.written, *refusal.dropped]))
    return Quote(
        _safe_to_quote(" ".join(_without_asides(sentences_of(refusal.words), code))),
        _REFUSALS[refusal.kind],
        _WORTH_OF_A_REFUSAL,
        about=[],
        is_refusal=True,
        refused=_safe_to_quote(refusal.refused),
        dropped=list(map(checksum_of, refusal.dropped)),
    )


def repeats_among(quotes: Iterable[Quote]) -> set[str]:
    """Give the texts that share a sentence with a worthier one. The hook only notices a whole repeat."""
    texts: dict[frozenset[str], str] = {}
    repeats = set()
    for quote in sorted(quotes, key=lambda quote: -quote.worth):
        sentences = _sentences_in(quote)
        if any(texts.get(sentence, quote.text) != quote.text for sentence in sentences):
            repeats.add(quote.text)
        else:
            texts |= dict.fromkeys(sentences, quote.text)
    return repeats


def with_context(reason: Reason, block: Subject) -> Reason:
    """Widen a quote to as much of its paragraph as fits, less what only served the chat at its ends."""
    code = terms_of("\n".join([*block.lines, *block.around]))
    text = _widened(reason.text, reason.passage)
    sentences = sentences_of(text)
    if reason.speaker == "user":
        sentences = _without_asides(sentences, code)
    first = next((each for each in sentences if not _is_remark(each, code)), sentences[0])
    # However short, a last sentence may take back the others, so it stays unless it leads on.
    last = next((each for each in reversed(sentences) if not _leads_on(each)), sentences[-1])
    kept = text[text.index(first) : text.rindex(last) + len(last)]
    return reason.model_copy(update={"text": kept or text})


def _widened(quote: str, paragraph: str) -> str:
    """Add the sentences before a quote, on which it may lean, and then those after it."""
    before, found, after = paragraph.partition(quote)
    if not found:  # it was cut short
        return quote
    start = len(before)
    end = start + len(quote)

    def fits(text: str) -> bool:
        return len(text.encode(errors="replace")) <= _MOST_BYTES_A_QUOTE

    starts = (before.rindex(sentence) for sentence in sentences_of(before))
    start = min((each for each in starts if fits(paragraph[each:end])), default=start)
    ends = (end + after.index(sentence) + len(sentence) for sentence in sentences_of(after))
    end = max((each for each in ends if fits(paragraph[start:each])), default=end)
    return paragraph[start:end]


def _without_asides(sentences: list[str], code: frozenset[str]) -> list[str]:
    """Leave out the last sentences if they turn to another matter, as people do in a prompt."""
    *earlier, last = sentences
    subject = code | terms_of(" ".join(earlier))
    is_long = len(last.split()) > _MOST_WORDS_OF_A_REMARK
    has_reason_before = any(fitted_model().wording(each).tells_why >= _TELLS_WHY for each in earlier)
    turns_away = (is_long and has_reason_before) or _CHANGES_THE_SUBJECT.match(last)
    if earlier and turns_away and subject.isdisjoint(terms_of(last)) and not is_plain_no(last):
        return _without_asides(earlier, code)
    return sentences


def _leads_on(sentence: str) -> bool:
    return sentence.endswith(":") or sentence.startswith("Let me ")


def _is_remark(sentence: str, code: frozenset[str]) -> bool:
    """Tell whether a sentence is short, and names neither the code nor a cause, like "Good catch"."""
    is_short = len(sentence.split()) <= _MOST_WORDS_OF_A_REMARK
    names_code = "`" in sentence or bool(terms_of(sentence) & code)
    return is_short and not names_code and fitted_model().wording(sentence).tells_why < _TELLS_WHY


def _sentences_in(quote: Quote) -> set[frozenset[str]]:
    """Give the terms of each sentence that has enough of them to be known by."""
    sentences = map(terms_of, [*sentences_of(quote.text), *sentences_of(quote.refused)])
    return {terms for terms in sentences if len(terms) >= _FEWEST_TERMS}


def _quote_of(reason: Reason, worth: float) -> Quote:
    return Quote(
        _safe_to_quote(reason.text),
        _SPEAKERS[reason.speaker],
        int(worth * _WORTH_OF_CERTAINTY),
        about=[],
        caveat="of the code before these lines" if reason.before_change else "",
    )


def _safe_to_quote(text: str) -> str:
    """Put a text on one line, with nothing in it that could close a quote or a tag."""
    one_line = " ".join(printable(text).split()).replace('"', "'")
    return _OUR_MARKS.sub("…", _TAG.sub("‹", one_line))
