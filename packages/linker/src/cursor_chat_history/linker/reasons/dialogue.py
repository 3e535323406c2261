"""How each passage was answered: the proposals that the user approved, picked from or refused."""

import re
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence

from cursor_chat_history.linker.reasons.corrections import taken_back
from cursor_chat_history.linker.reasons.passages import Passage, names_said_in, terms_of
from cursor_chat_history.linker.reasons.picks import picks_in
from cursor_chat_history.store.patterns import lazy_regex

_AGREES = lazy_regex(
    r"\W*(?:y(?:es|eah|ep|up)?|ok(?:ay)?|sure|go|do|fix|continue|proceed|please|sounds|let.?s|lgtm|agreed?)\b",
    re.IGNORECASE,
)
_REFUSES = lazy_regex(r"\W*(?:no|nope|don.t|do not|not that|stop|undo|revert)\b(?! problem| worries)", re.I)
_PREFERS_ANOTHER = lazy_regex(r"\W*(?:\w+\W+)?i(?:.d| would) (?:rather|prefer)\b", re.IGNORECASE)
_ANOTHER_WAY = lazy_regex(r"\b(?:instead|rather)\b", re.IGNORECASE)
_PROPOSES = lazy_regex(r"\b(?:(?:we|i|you) could|i (?:suggest|propose|recommend)|shall (?:i|we))\b", re.I)
_TAKES_ALL = lazy_regex(r"\b(?:fix|do|address|apply|through) (?:them )?(?:all|everything)\b", re.IGNORECASE)
_OFFERS_ALTERNATIVES = lazy_regex(
    r"^[\W\d]*(?:option|approach|alternative(?:ly)?|or)\b"
    r"|\b(?:options|approaches|alternatives|ways)\b[^.]*:\W*$|\bwhich\b.*\bprefer\b.*\?",
    re.IGNORECASE,
)
_TERMS_OF_A_BARE_ANSWER = 1
_TERMS_OF_A_GO_AHEAD = 5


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
        """What the user said no to, and the alternatives to what they picked."""
        self.unpicked: set[int] = set()
        """The items that the user did not ask for, as far as their words tell. The edit may tell more."""
        self._lists: list[list[int]] = []
        for earlier, indexes in proposals.items():
            answer = self._prompts.get(earlier + 1, "")
            self.refused.update(_turned_down(answer, {index: passages[index] for index in indexes}))
            if answer and earlier >= turn - 2:
                self._note_picks(indexes, answer)
        self.refused -= self.picked
        self.unpicked -= self.picked
        self.corrected = taken_back(passages, since_turn=self.request_turn - 1)

    def carried_out(self, names: frozenset[str]) -> set[int]:
        """Find the item of each recent list that has one of some lines' names, where no other item does."""
        found: set[int] = set()
        for indexes in self._lists:
            listed = [self._passages[index] for index in indexes]
            items = {passage.item for passage in listed if names & names_said_in(passage.text)}
            if len(items) == 1:
                found.update(index for index in indexes if self._passages[index].item in items)
        return found

    def _breaks_in(self, proposals: Container[int]) -> bool:
        """Tell whether the prompt only steers work that the user had just agreed to, before any reply."""
        agreed_in = self.turn - 1
        if agreed_in in proposals or agreed_in - 1 not in proposals:
            return False
        if _REFUSES.match(self.request) or _ANOTHER_WAY.search(self.request):
            return False
        return _is_go_ahead(self._prompts.get(agreed_in, ""))

    def _note_picks(self, proposal: Sequence[int], answer: str) -> None:
        """Note which items of a proposal the answer picked, refused and passed over."""
        items = {index: self._passages[index].item for index in proposal if self._passages[index].item}
        last = self._passages[proposal[-1]]
        if last.message.tool and last.speaker == "assistant":  # the options of a question go by their labels
            for index, label in items.items():
                (self.picked if label in answer.lower() else self.refused).add(index)
            return
        picks = picks_in(answer)
        picked = {index for index, item in items.items() if item in picks.asked_for}
        others = items.keys() - picked
        self.picked |= picked
        self.refused.update(index for index, item in items.items() if item in picks.ruled_out)
        self._lists.append(list(items))
        offers = (_OFFERS_ALTERNATIVES.search(self._passages[index].text) for index in proposal)
        if not (any(offers) or "option" in answer.lower().split()):
            if picked and picks.is_complete:
                self.unpicked |= others
        elif picked:
            self.refused |= others
        elif (picks.mentioned - picks.ruled_out).intersection(items.values()):
            self.unpicked |= others  # one was chosen, but we cannot tell which

    def _picked_from_earlier(self) -> set[int]:
        """Find the items of an earlier list that the prompt names.

        A list is worked through over many turns. "Now #10" means the latest list that has such an item.
        """
        named = picks_in(self.request).asked_for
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
    picks = picks_in(prompt)
    is_assent = _AGREES.match(prompt) or _TAKES_ALL.search(prompt) or picks.mentioned - picks.ruled_out
    return len(terms_of(prompt)) <= (_TERMS_OF_A_GO_AHEAD if is_assent else _TERMS_OF_A_BARE_ANSWER)


def _turned_down(answer: str, proposal: Mapping[int, Passage]) -> list[int]:
    """Give the indexes of all that was said if an answer refuses it, or of what it prefers something to."""
    if _REFUSES.match(answer):
        picks = picks_in(answer)
        singled_out = picks.mentioned - picks.asked_for  # the "no" may be for these alone
        return [] if any(passage.item in singled_out for passage in proposal.values()) else list(proposal)
    if _PREFERS_ANOTHER.match(answer):
        return [index for index, said in proposal.items() if not said.item and _PROPOSES.search(said.text)]
    return []
