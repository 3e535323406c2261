"""Ranking a conversation's passages, and quoting the best."""

# MERGED linker.reasons.choosing: Ranking a conversation's passages, and quoting the best.
# MERGED linker.reasons.quoting: A passage as text to read: without its Markdown, and cut only between sentences.
# MERGED linker.questions.explaining: Putting an edit's turn and its reasons into an answer.
# MERGED linker.reasons.giving_up: The words with which work was given up, when no edit took it out: a `git checkout`, say, or a rewind.

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from operator import mul
from typing import TYPE_CHECKING, NamedTuple

from cursor_chat_history.linker.reasons.passages import Passage, passages_of, terms_of
from cursor_chat_history.linker.reasons.phrases import gives_up
from cursor_chat_history.linker.reasons.signals import (
    EXPLAINS,
    Signals,
    Subject,
    is_narration,
    is_pasted_code,
    signals_of,
)
from cursor_chat_history.linker.reasons.turns import (
    SpokenMessage,
    message_at,
    read_turn,
    said_later,
    said_until_turn_ends,
)
from cursor_chat_history.store import Reason, Store, Turn
from cursor_chat_history.store.read.edits import FileAction
from cursor_chat_history.store.words import shortened

if TYPE_CHECKING:
    from markdown_it import MarkdownIt


# Fitted to model-labelled answers (docs/why.md) and rounded. Those had too few choices among items and
# refusals to tell `picked` and `turned_down`, which are set so that a decision outweighs a likeness.
WEIGHTS = Signals(
    like_lines=2.5,
    like_edit=4,
    like_request=3,
    like_next_step=2,
    like_file=1,
    near_in_turns=2.5,
    near_in_passages=1,
    after_edit=-0.75,
    opens_prompt=1.25,
    by_user=1,
    approved=0.5,
    picked=1,
    turned_down=-2,
    in_plan=0.5,
    explains=0.75,
    length=4,
    narration=-1,
    thinking=-1,
)
_MOST_REASONS = 3
_FAR_BEHIND = 3
_UNRELATED = 0.1
_FEWEST_TERMS = 2

_USUAL_LENGTH = 250
_LONGEST = 420
_AT_LENGTH = 800
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)\s+(?=[^\s)])|(?<=[。！？])")
_MARKUP = re.compile(r"[*~\\]|\]\(|(?<!\w)_")

_TAKES_BACK = re.compile(
    r"\b(?:revert\w*|undo|roll(?:ed|ing)? ?back|back (?:that|it) out|scrap\w*|abandon\w*|discard\w*"
    r"|(?:drop|forget|shelve|park) (?:that|this|it)|(?:don.t|not|won.t|never) (?:merge|ship)\w*)\b",
    re.IGNORECASE,
)
_FEWEST_SHARED_TERMS = 2


class _Scored(NamedTuple):
    score: float
    passage: Passage
    signals: Signals
    following: "_Scored | None"


def reasons_for(messages: Sequence[SpokenMessage], subject: Subject) -> list[Reason]:
    """Choose among the messages up to the end of the edit's turn, the best first. There may be none."""
    wanted = terms_of(f"{subject.lines}\n{subject.edit}")
    return _quoted(_near_the_best(_scored(messages, subject)), lambda whole: best_sentences(whole, wanted))


def reasons_mentioning(
    messages: Sequence[SpokenMessage], subject: Subject, keywords: Sequence[str]
) -> list[Reason]:
    """Choose among the passages that have a keyword, wherever they are. The more keywords, the better."""

    def keyword_count(text: str) -> int:
        return sum(keyword.casefold() in text.casefold() for keyword in keywords)

    scored = [row for row in _scored(messages, subject) if keyword_count(row.passage.text)]
    scored.sort(key=lambda row: -keyword_count(row.passage.text))
    quotable = (row for row in scored if _can_be_quoted(row.passage, row.signals))
    return _quoted(quotable, lambda whole: sentences_with(whole, keyword_count))


def _quoted(ranked: Iterable[_Scored], cut: Callable[[str], str]) -> list[Reason]:
    reasons: list[Reason] = []
    for row in ranked:
        passage = row.passage
        whole = as_text(passage)
        text = cut(whole)
        if text and not any(_repeats(text, reason.text) for reason in reasons):
            reason = Reason(
                text=text, speaker=passage.speaker, message_number=passage.message.number, passage=whole
            )
            reason.at_length = at_length(text, whole, map(as_text, _sequel(row)))
            reasons.append(reason)
        if len(reasons) == _MOST_REASONS:
            break
    return reasons


def _sequel(row: _Scored) -> Iterator[Passage]:
    """Give the passages that go on from this one, in the same section."""
    following = row.following
    while following and following.passage.message == row.passage.message:
        if following.passage.is_heading or not _can_be_quoted(following.passage, following.signals):
            return
        if row.passage.item and following.passage.item != row.passage.item:
            return
        yield following.passage
        following = following.following


def weighed(messages: Sequence[SpokenMessage], subject: Subject) -> list[tuple[Passage, Signals]]:
    passages = passages_of(messages)
    if not passages:
        return []
    numbers = [message.number for message in messages]
    before = set(numbers[: numbers.index(subject.message_number)])
    edit_place = sum(passage.message.number in before for passage in passages)
    return list(zip(passages, signals_of(passages, edit_place, subject), strict=True))


def _scored(messages: Sequence[SpokenMessage], subject: Subject) -> list[_Scored]:
    scored: list[_Scored] = []
    for passage, signals in reversed(weighed(messages, subject)):
        scored.append(
            _Scored(sum(map(mul, WEIGHTS, signals)), passage, signals, scored[-1] if scored else None)
        )
    scored.reverse()
    return sorted(scored, key=lambda row: -row.score)


def _near_the_best(ranked: list[_Scored]) -> Iterator[_Scored]:
    """Leave out what is no reason however poor the rest is, and what is far worse than the best."""
    best = None
    for row in ranked:
        if best is not None and row.score < best - _FAR_BEHIND:
            return
        if _can_be_quoted(row.passage, row.signals) and not _is_about_something_else(row.signals):
            best = row.score if best is None else best
            yield row


def _is_about_something_else(signals: Signals) -> bool:
    likeness = signals.like_lines + signals.like_edit + signals.like_request
    return signals.near_in_turns < 1 and likeness < _UNRELATED


def _can_be_quoted(passage: Passage, signals: Signals) -> bool:
    if signals.turned_down and passage.item:  # it would read as the reverse of what was decided
        return False
    if signals.narration and not (signals.explains or signals.picked or signals.length == 1):
        return False
    if signals.by_user and is_pasted_code(passage.text):
        return False
    if passage.message.role == "notice" and passage.text.endswith(".jsonl"):
        return False  # with a plan, an agent hands over the path of its earlier transcript
    is_answer = passage.speaker == "user" and passage.message.tool
    return bool(is_answer) or len(terms_of(passage.text)) > _FEWEST_TERMS


def _repeats(text: str, other: str) -> bool:
    terms = terms_of(text)
    return len(terms & terms_of(other)) > 0.8 * len(terms)


def as_text(passage: Passage) -> str:
    """What a person typed stays as it is. An agent's emphasis and links go, and its code spans stay."""
    text = passage.text
    if passage.speaker == "user":
        return text
    text = text.lstrip("#> ")
    if text.startswith("|"):
        text = " — ".join(cell.strip() for cell in text.strip("|").split(" | ") if cell.strip())
    if not _MARKUP.search(text):
        return text
    parts = []
    for token in _parser().parseInline(text)[0].children or ():
        is_kept = token.type == "code_inline" or token.markup.startswith("_")  # `__init__` is no emphasis
        mark = token.markup if is_kept else ""
        parts.append(f"{mark}{token.content}{mark}" if token.content else mark)
    return "".join(parts)


def best_sentences(text: str, wanted: frozenset[str]) -> str:
    """Pick neighbouring sentences that fit a glance. `wanted` are the terms of the code."""
    runs = _runs(text)

    def worth(index: int) -> float:
        run = runs[index]
        opening = 2 if index == 0 else 0  # a later sentence may lean on the one before it
        return (
            len(terms_of(run) & wanted) / 2 + len(EXPLAINS.findall(run)) + opening + min(len(run), 120) / 30
        )

    return shortened(runs[max(range(len(runs)), key=worth)], _LONGEST) if runs else ""


def sentences_with(text: str, count_in: Callable[[str], int]) -> str:
    """Pick the first neighbouring sentences that have the most of what is counted."""
    return max(possible_quotes(text), key=count_in, default="")


def at_length(quote: str, paragraph: str, sequel: Iterable[str]) -> str:
    """Give the quote with what stands around it, in whole sentences."""
    if len(paragraph) > _AT_LENGTH:
        rest = paragraph[max(0, paragraph.find(quote)) :]
        ends = (end.start() for end in _SENTENCE_END.finditer(f"{rest} ."))
        fitting = rest[: max((end for end in ends if end <= _AT_LENGTH), default=0)]
        return fitting if quote in fitting else quote
    parts = [paragraph]
    for following in sequel:
        if sum(map(len, parts)) + len(following) > _AT_LENGTH:
            break
        parts.append(following)
    while len(parts) > 1 and parts[-1].endswith(":"):
        parts.pop()
    return "\n".join(parts)


def sentences_of(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence]


def possible_quotes(text: str) -> list[str]:
    """List every way in which a passage may be quoted."""
    return [shortened(run, _LONGEST) for run in _runs(text)]


def _runs(text: str) -> list[str]:
    """Give each sentence together with those after it that fit."""
    sentences = sentences_of(text)
    runs = []
    for start in range(len(sentences)):
        end = start + 1
        while end < len(sentences) and len(" ".join(sentences[start : end + 1])) <= _USUAL_LENGTH:
            end += 1
        while end > start + 1 and is_narration(sentences[end - 1]):
            end -= 1
        runs.append(" ".join(sentences[start:end]))
    return runs


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("zero").enable(["emphasis", "backticks", "link", "escape"])


def explain_edit(
    store: Store, edit: FileAction, lines: Sequence[str], keywords: Sequence[str] = ()
) -> tuple[Turn | None, list[Reason]]:
    """`lines` are what is asked about. An edit that only a hook told of belongs to the turn of its time."""
    number = edit.message_number or message_at(store, edit.conversation_key, edit.time)
    if not number:
        return None, []
    subject = Subject(number, edit.path, "\n".join(lines), f"{edit.added.text}\n{edit.removed.text}")
    return explain_message(store, edit.conversation_key, subject, keywords)


def explain_message(
    store: Store, conversation_key: int, subject: Subject, keywords: Sequence[str] = ()
) -> tuple[Turn | None, list[Reason]]:
    """Passages that have one of the keywords take the place of the usual reasons, if there are any."""
    said = said_until_turn_ends(store, conversation_key, subject.message_number)
    reasons = []
    if keywords and said:
        later = said_later(store, conversation_key, said[-1].number, keywords=keywords)
        reasons = reasons_mentioning([*said, *later], subject, keywords)
    return read_turn(store, conversation_key, subject.message_number), reasons or reasons_for(said, subject)


def words_of_giving_up(later: Sequence[SpokenMessage], code: str) -> Reason | None:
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
