"""What makes a passage likely to tell why. The signals are few, and hold for any project."""

import math
import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from cursor_chat_history.linker.reasons.passages import Passage, Vocabulary, terms_of

EXPLAINS = re.compile(
    r"""\b(?:because|since|so\ that|so\ (?:it|we|the|they)|instead|rather\ than|otherwise|avoids?|prevents?
    |root\ cause|problem|issue|bug|reason|means|causes?|caused|but|shouldn.t|should|must|never|would
    |doesn.t|don.t|isn.t|can.t|won.t|wrong|missing|fails?|breaks?)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_NARRATES = re.compile(
    r"""(?:(?:ok(?:ay)?|good|great|perfect|excellent|done|right)\b\W*)?
    (?:now|next|first|then|let\ me|let.s|i.ll|i\ will|i\ need\ to|i\ also\ need
    |want\ me|shall\ i|should\ i
    |the\ user\ (?:is|wants|asked|has|said)|would\ you|do\ you\ want|here.s|here\ is|here\ are
    |all\ \w+\ pass|all\ (?:clean|done|green)|committed)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_TURNS_DOWN = re.compile(r"\W*(?:no|nope|don.t|do not|not that|stop|undo|revert)\b", re.I)
_ITEM_NAMED = re.compile(
    r"(?<![\w.:/-])(\d{1,2})(?:\s*(?:-|–|to)\s*(\d{1,2}))?(?![\w/]|\.\d)|\boption ([a-f])\b"
)
_PLAIN_WORD = re.compile(r"(?<![^\s*(])[^\W\d_]+(?:['’-]\w+)?(?=[*,.:;!?)，。]*(?:\s|$))")
_CODE_SPAN = re.compile(r"`[^`]*`")
_CODE_MARK = re.compile(r"[{};=|\[\]]|\w\(")
_FEWEST_CODE_MARKS = 8
_GO_AHEAD_TERMS = 6
_FULL_LENGTH = 200


class Subject(NamedTuple):
    """What a reason is wanted for."""

    message_number: int
    """That of the edit."""
    path: str
    lines: str
    """Those that were asked about, with a few around them."""
    edit: str
    """All that the edit added and removed."""


class Signals(NamedTuple):
    """What is measured of one passage, each from 0 to 1. A `like_` signal is a similarity of terms."""

    like_lines: float
    like_edit: float
    like_request: float
    like_next_step: float
    like_file: float
    near_in_turns: float
    near_in_passages: float
    after_edit: float
    opens_prompt: float
    by_user: float
    approved: float
    picked: float
    turned_down: float
    in_plan: float
    explains: float
    length: float
    narration: float
    thinking: float


class _Wording(NamedTuple):
    explains: float
    fullness: float
    is_narration: bool


def signals_of(passages: Sequence[Passage], edit_position: int, subject: Subject) -> list[Signals]:
    """Measure each passage. `edit_position` is how many of them come before the edit."""
    terms = [terms_of(passage.text) for passage in passages]
    vocabulary = Vocabulary(terms)
    turn = passages[max(0, edit_position - 1)].turn
    prompts = _prompts(passages)
    request_turn = _request_turn(prompts, turn)
    lines = terms_of(subject.lines)
    edit = terms_of(subject.edit)
    request = terms_of(prompts.get(turn, ""))
    step = _next_step(passages, edit_position)
    next_step = terms[step] if step is not None else frozenset()
    last_replies = {
        passage.turn: passage.message for passage in passages if passage.speaker in ("assistant", "plan")
    }
    file_name = terms_of(posixpath.basename(subject.path).partition(".")[0])
    picked_earlier = _picked_from_earlier(passages, prompts.get(turn, ""), turn)
    found = []
    for index, (passage, own) in enumerate(zip(passages, terms, strict=True)):
        is_users = passage.speaker == "user"
        is_proposal = passage.turn < turn and passage.message == last_replies.get(passage.turn)
        answer = prompts.get(passage.turn + 1, "") if is_proposal else ""
        is_approved = is_proposal and passage.turn >= request_turn
        is_picked = _is_picked(passage, answer) if passage.turn >= request_turn - 1 else None
        in_context = own | terms_of(passage.heading) if passage.heading else own
        wording = _wording(passage.text)
        signals = Signals(
            like_lines=vocabulary.similarity(in_context, lines),
            like_edit=vocabulary.similarity(in_context, edit),
            like_request=0 if is_users else vocabulary.similarity(in_context, request),
            like_next_step=0 if index == step else vocabulary.similarity(in_context, next_step),
            like_file=vocabulary.similarity(in_context, file_name),
            near_in_turns=1 if index in picked_earlier else 1 / (1 + max(0, request_turn - passage.turn)),
            near_in_passages=1 / (1 + math.log1p(abs(index - edit_position + 0.5))),
            after_edit=index >= edit_position,
            opens_prompt=is_users and passage.position == 0,
            by_user=is_users,
            approved=is_approved,
            picked=bool(is_picked) or index in picked_earlier,
            turned_down=is_picked is False or (not is_picked and bool(_TURNS_DOWN.match(answer))),
            in_plan=passage.speaker == "plan",
            explains=wording.explains,
            length=wording.fullness,
            narration=passage.is_heading or (not is_users and wording.is_narration),
            thinking=passage.speaker == "thinking",
        )
        found.append(signals)
    return found


def is_narration(text: str) -> bool:
    """Tell whether a text only narrates the work, as "Now the tests:" and "Want me to commit?" do."""
    return bool(_NARRATES.match(text)) or (len(text) < _FULL_LENGTH / 2 and text.endswith((":", "?")))


def is_pasted_code(text: str) -> bool:
    """Tell whether a text is code that was pasted without a fence, such as the listing in a test's output."""
    marks = len(_CODE_MARK.findall(_CODE_SPAN.sub("", text)))
    return marks >= max(_FEWEST_CODE_MARKS, len(text) / 40)


def _is_go_ahead(prompt: str) -> bool:
    """Tell whether a prompt means nothing without what came before, such as "yes" or "fix 8 and 9"."""
    return len(terms_of(prompt)) < _GO_AHEAD_TERMS


def _prompts(passages: Sequence[Passage]) -> dict[int, str]:
    """Give the text of each turn's prompt."""
    parts = defaultdict(list)
    for passage in passages:
        if passage.speaker == "user" or (passage.speaker, passage.message.role) == ("plan", "notice"):
            parts[passage.turn].append(passage.text)
    return {turn: "\n".join(texts) for turn, texts in parts.items()}


def _request_turn(prompts: dict[int, str], turn: int) -> int:
    """Find the turn that proposed the work. It is an earlier one if the user only said to go ahead."""
    return turn - 1 if _is_go_ahead(prompts.get(turn, "")) else turn


def _next_step(passages: Sequence[Passage], edit_position: int) -> int | None:
    """Give the index of what the agent said just before the edit, if it spoke last.

    That tells no reason, but names the work in the conversation's words.
    """
    index = edit_position - 1
    return index if index >= 0 and passages[index].speaker in ("assistant", "thinking") else None


def _is_picked(passage: Passage, answer: str) -> bool | None:
    """Tell whether the user chose this item or another. None if it is no item, or they chose none."""
    if not (passage.item and answer):
        return None
    if passage.message.tool and passage.speaker == "assistant":  # an option of a question
        return passage.item in answer.lower()
    named = _items_named(answer) if len(answer) < _FULL_LENGTH / 2 else None
    return passage.item in named if named else None


def _picked_from_earlier(passages: Sequence[Passage], prompt: str, turn: int) -> set[int]:
    """Give the indexes of the items of an earlier list that the prompt names.

    A list is worked through over many turns. "Now #10" means the latest list that has such an item.
    """
    named = _items_named(prompt) if len(prompt) < _FULL_LENGTH else set()
    items = {
        index: passage
        for index, passage in enumerate(passages)
        if passage.turn < turn and passage.speaker == "assistant" and passage.item in named
    }
    latest = items[max(items)].message if items else None
    return {index for index, passage in items.items() if passage.message == latest}


@lru_cache(maxsize=8192)  # one conversation is ranked again for each of its edits
def _wording(text: str) -> _Wording:
    return _Wording(min(2, len(EXPLAINS.findall(text))) / 2, _fullness(text), is_narration(text))


def _fullness(text: str) -> float:
    """Tell how much a text says, from 0 to 1. Pasted code and logs are long, but have few plain words."""
    words = sum(len(word) + 1 for word in _PLAIN_WORD.findall(text[: _FULL_LENGTH * 2]))
    length = min(len(text), _FULL_LENGTH)
    if words * 4 < min(len(text), _FULL_LENGTH * 2):
        length = words // 2
    return math.log1p(length / 20) / math.log1p(_FULL_LENGTH / 20)


def _items_named(prompt: str) -> set[str]:
    """Give the numbers and letters of the items that a prompt names."""
    items = set()
    for first, last, letter in _ITEM_NAMED.findall(prompt[:_FULL_LENGTH].lower()):
        if letter:
            items.add(letter)
        else:
            items.update(map(str, range(int(first), int(last or first) + 1)))
    return items
