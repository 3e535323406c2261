"""How each passage was answered: the proposals that the user approved, picked from or refused."""

import re
from collections import defaultdict
from collections.abc import Container, Sequence

from cursor_chat_history.linker.reasons.corrections import taken_back
from cursor_chat_history.linker.reasons.passages import Passage, terms_of
from cursor_chat_history.store.patterns import lazy_regex

_AGREES = lazy_regex(
    r"\W*(?:y(?:es|eah|ep|up)?|ok(?:ay)?|sure|go|do|fix|continue|proceed|please|sounds|let.?s|lgtm|agreed?)\b",
    re.IGNORECASE,
)
_REFUSES = lazy_regex(r"\W*(?:no|nope|don.t|do not|not that|stop|undo|revert)\b(?! problem| worries)", re.I)
_PREFERS_ANOTHER = lazy_regex(r"\W*(?:\w+\W+)?i(?:.d| would) (?:rather|prefer)\b", re.IGNORECASE)
_ANOTHER_WAY = lazy_regex(r"\b(?:instead|rather)\b", re.IGNORECASE)
_PROPOSES = lazy_regex(r"\b(?:(?:we|i|you) could|i (?:suggest|propose|recommend)|shall (?:i|we))\b", re.I)
_REFUSED_ITEMS = lazy_regex(
    r"""(?:\b(?:not|dont|skip|except|without|ignore|leave\ out|other\ than|apart\ from)|n['’]t
    |\b(?:all|everything)(?:\ of\ \w+)?\ but(?=\ (?:\#?\d|option|the)))\b
    (?:[^,.;]|,\ ?(?=\d))*?(?=\bbut\b|[.;]|,(?!\ ?\d)|$)""",
    re.VERBOSE,
)
_TAKES_ALL = lazy_regex(r"\D*\b(?:fix|do|address|apply|through) (?:them )?(?:all|everything)\b|.*\ball \d")
_FIRST_FEW = lazy_regex(r"\b(?:first|top) (?=\d)")
_ORDINALS = {"first": "1", "second": "2", "third": "3", "fourth": "4"}
_ORDINAL = lazy_regex(rf"\b({'|'.join(_ORDINALS)}) (?:one|option)\b")
_ITEM_NAMED = lazy_regex(
    r"""(?<![\w.:/-])(?<!\ball\ )(?<!\blast\ )  # "all 3" is a count
    (\d{1,2})(?:\s*(?:-|–|to|through)\s*(\d{1,2}))?(?![\w/]|\.\d)|\boption\ ([a-f])\b""",
    re.VERBOSE,
)
_TERMS_OF_A_BARE_ANSWER = 1
_TERMS_OF_A_GO_AHEAD = 5
_LONGEST_CHOICE = 100


class Dialogue:
    """What became of the passages, as seen from the turn of an edit. Each set holds their indexes."""

    def __init__(self, passages: Sequence[Passage], turn: int) -> None:
        self._passages = passages
        self._prompts = _prompts(passages)
        self.turn = turn
        self.request = self._prompts.get(turn, "")
        proposals = _last_replies(passages, before=turn)
        self.is_go_ahead = turn - 1 in proposals and _is_go_ahead(self.request)
        """The prompt means nothing without what came before, as with "yes" or "fix 8 and 9"."""
        self.request_turn = turn - (2 if self._breaks_in(proposals) else self.is_go_ahead)
        """The turn in which the work was put into words."""
        self.approved = set(proposals[self.request_turn] if self.request_turn < turn else ())
        self.picked = self._picked_from_earlier()
        self.refused: set[int] = set()
        """What the user said no to, and the items of a list from which they picked others."""
        for earlier, indexes in proposals.items():
            self._note_answer(indexes, self._prompts.get(earlier + 1, ""), earlier >= turn - 2)
        self.refused -= self.picked
        self.corrected = taken_back(passages, since_turn=self.request_turn - 1)

    def _breaks_in(self, proposals: Container[int]) -> bool:
        """Tell whether the prompt only steers work that the user had just agreed to, before any reply."""
        agreed_in = self.turn - 1
        if agreed_in in proposals or agreed_in - 1 not in proposals:
            return False
        if _REFUSES.match(self.request) or _ANOTHER_WAY.search(self.request):
            return False
        return _is_go_ahead(self._prompts.get(agreed_in, ""))

    def _note_answer(self, proposal: Sequence[int], answer: str, is_recent: bool) -> None:
        items = {self._passages[index].item for index in proposal}
        for index in proposal:
            is_picked = _is_picked(self._passages[index], items, answer) if is_recent else None
            if is_picked:
                self.picked.add(index)
            elif is_picked is False or _turns_down(answer, self._passages[index]):
                self.refused.add(index)

    def _picked_from_earlier(self) -> set[int]:
        """Find the items of an earlier list that the prompt names.

        A list is worked through over many turns. "Now #10" means the latest list that has such an item.
        """
        named = _items_named(self.request) if len(self.request) < 2 * _LONGEST_CHOICE else set()
        items = {
            index: passage
            for index, passage in enumerate(self._passages)
            if passage.turn < self.turn and passage.speaker == "assistant" and passage.item in named
        }
        latest = items[max(items)].message if items else None
        return {index for index, passage in items.items() if passage.message == latest}


def _prompts(passages: Sequence[Passage]) -> dict[int, str]:
    """Give the text of each turn's prompt."""
    parts = defaultdict(list)
    for passage in passages:
        if passage.speaker == "user" or (passage.speaker, passage.message.role) == ("plan", "notice"):
            parts[passage.turn].append(passage.text)
    return {turn: "\n".join(texts) for turn, texts in parts.items()}


def _last_replies(passages: Sequence[Passage], before: int) -> dict[int, list[int]]:
    """Give the indexes of the passages of each earlier turn's last reply, which the next prompt answers."""
    replies: dict[int, list[int]] = {}
    for index, passage in enumerate(passages):
        if passage.turn < before and passage.speaker in ("assistant", "plan"):
            if passage.position == 0:
                replies[passage.turn] = []
            replies[passage.turn].append(index)
    return replies


def _is_go_ahead(prompt: str) -> bool:
    if _REFUSES.match(prompt) or prompt.startswith("/"):
        return False
    is_assent = _AGREES.match(prompt) or _items_named(prompt) or _takes_all(prompt)
    return len(terms_of(prompt)) <= (_TERMS_OF_A_GO_AHEAD if is_assent else _TERMS_OF_A_BARE_ANSWER)


def _turns_down(answer: str, passage: Passage) -> bool:
    """Tell whether an answer refuses all that was said, or prefers something else to this proposal."""
    if _REFUSES.match(answer):
        return not _items_refused(answer)
    return bool(_PREFERS_ANOTHER.match(answer) and not passage.item and _PROPOSES.search(passage.text))


def _is_picked(passage: Passage, items: set[str], answer: str) -> bool | None:
    """Tell whether the user chose this one of the items or another. None if it is no item, or neither."""
    if not (passage.item and answer):
        return None
    if passage.message.tool and passage.speaker == "assistant":  # an option of a question
        return passage.item in answer.lower()
    if len(answer) >= _LONGEST_CHOICE:
        return None
    if passage.item in _items_refused(answer):
        return False
    named = _items_named(answer) & items  # a number may be that of a pull request, or a size
    if passage.item in named:
        return True
    return False if named and not _takes_all(answer) else None


def _items_named(prompt: str) -> set[str]:
    """Give the numbers and letters of the items that a prompt asks for."""
    return _items_in(_asked_for(prompt))


def _takes_all(prompt: str) -> bool:
    return bool(_TAKES_ALL.match(_asked_for(prompt)))


def _asked_for(prompt: str) -> str:
    """Give the opening of a prompt, without what it rules out."""
    return _REFUSED_ITEMS.sub("", prompt[: 2 * _LONGEST_CHOICE].lower())


def _items_refused(prompt: str) -> set[str]:
    """Give the items that a prompt rules out, as "skip 2" and "not the first one" do."""
    return _items_in(" ".join(_REFUSED_ITEMS.findall(prompt[: 2 * _LONGEST_CHOICE].lower())))


def _items_in(words: str) -> set[str]:
    items = {_ORDINALS[ordinal] for ordinal in _ORDINAL.findall(words)}
    for first, last, letter in _ITEM_NAMED.findall(_FIRST_FEW.sub("1-", words)):
        if letter:
            items.add(letter)
        else:
            items.update(map(str, range(int(first), int(last or first) + 1)))
    return items
