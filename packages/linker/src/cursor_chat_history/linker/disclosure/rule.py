"""The one rule for what may leave.

`share push` and Markdown apply all of it. Timelines do too, but need no commit. Recall, whose quotes go
only to the user's own agent, asks just whether a message is this project's and was not rewound.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache, cached_property, partial
from itertools import chain, islice
from typing import Literal, NamedTuple, TypeAlias

from cursor_chat_history.linker.disclosure.boundary import ProjectBoundary
from cursor_chat_history.linker.disclosure.quotes import as_published, concern_in
from cursor_chat_history.linker.disclosure.turns import (
    LinkedFile,
    Turns,
    forks_of,
    given_title,
    linked_files,
    message_text,
    messages_shared_with,
)
from cursor_chat_history.linker.disclosure.withheld import (
    WithheldNames,
    is_drawn_from,
    label_of,
    names_of_quote,
)
from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.reasons.explain import MOST_REASONS
from cursor_chat_history.linker.reasons.passages import terms_of
from cursor_chat_history.linker.reasons.quotes import possible_quotes
from cursor_chat_history.linker.stored_repositories import former_hashes
from cursor_chat_history.store import Reason, Store
from cursor_chat_history.store.marks import PRIVATE_MARK
from cursor_chat_history.store.read.conversations import conversation_key
from cursor_chat_history.store.read.messages import conversation_texts, outline_conversation

Barred: TypeAlias = Literal["thinking", "rewound", "another project", "private", "not committed"]
"""Why a passage can never leave."""

MOST_QUOTES = 2
"""How many quotes may leave for one edit."""

_THOUGHT_IN_A_REPLY = re.compile(r"<(think|thinking|thought)>(.*?)(?:</\1>|\Z)", re.DOTALL)
_THOUGHT_TAG = re.compile(r"</?(?:think|thinking|thought)>")


class QuoteDecision(NamedTuple):
    """Whether one quote may leave, and in what words."""

    outcome: Literal["leaves", "held back", "withheld"] | Barred
    """`held back` leaves only if the user puts it in, and `withheld` was dropped. The rest never leave."""
    text: str = ""
    """As it would be published."""
    concern: str | None = None
    """Why it is held back."""


class Disclosure:
    """The rule, applied for the people who have one repository.

    It remembers what it reads, so make one for each question.
    """

    def __init__(
        self,
        store: Store,
        checkout: Checkout,
        commits: Collection[str] = (),
        withheld: WithheldNames | None = None,
    ) -> None:
        """Take as `commits` the linked ones that those people can see. Recall needs only the checkout."""
        self.store = store
        self.project = ProjectBoundary(store, checkout)
        self.withheld = withheld or WithheldNames()
        former = former_hashes(store, commits) if self.withheld else {}
        self.dropped_commits = {
            name for name, earlier in former.items() if not self.withheld.names.isdisjoint([name, *earlier])
        }
        """The commits that the user dropped, under this hash or under one from before a rewrite."""
        self.commits = set(commits) - self.dropped_commits
        self._conversations: dict[str, _ConversationCheck] = {}

    def is_own_and_current(self, conversation_id: str, message_number: int) -> bool:
        """Tell whether a message is this project's, and was not rewound."""
        return message_number in self._conversation(conversation_id).turns.own_and_current

    def decide(self, conversation_id: str, reason: Reason, *, needs_commit: bool = True) -> QuoteDecision:
        """Decide whether a passage of one of the user's conversations may go to other people.

        The user's refusal of some work needs no commit, since the turn that takes work back leaves none.
        """
        if reason.speaker == "commit":  # whoever can see the commit has its message
            return QuoteDecision("leaves", reason.text)
        conversation = self._conversation(conversation_id)
        barred = conversation.bar_on_passage(reason)
        if barred and (needs_commit or barred != "not committed"):
            return QuoteDecision(barred)
        if self.withheld and conversation.withholds(reason):
            return QuoteDecision("withheld")
        return self._decide_by_words(conversation_id, reason.text)

    def decide_on_best(
        self, conversation_id: str, reasons: Iterable[Reason], instead: Iterable[Reason] = ()
    ) -> list[tuple[Reason, QuoteDecision]]:
        """Decide on an edit's reasons, best first. If none leaves or was dropped, go on to `instead`."""
        decided = list(self._decide_until_enough(conversation_id, reasons))
        if not any(decision.outcome in ("leaves", "withheld") for _, decision in decided):
            decided += self._decide_until_enough(conversation_id, instead)
        return decided

    def _decide_until_enough(
        self, conversation_id: str, reasons: Iterable[Reason]
    ) -> Iterator[tuple[Reason, QuoteDecision]]:
        decided = ((reason, self.decide(conversation_id, reason)) for reason in reasons)
        best = list(islice(decided, MOST_REASONS))
        # A dropped quote still counts, or the next best would leave in its stead, unseen. It counts first,
        # since a question about other lines of the edit may put the best few in another order.
        remaining = MOST_QUOTES - sum(decision.outcome == "withheld" for _, decision in best)
        for rank, (reason, decision) in enumerate(chain(best, decided)):
            is_counted = rank < len(best) and decision.outcome == "withheld"
            if remaining > 0 or is_counted:
                yield reason, decision
            if decision.outcome in ("leaves", "withheld") and not is_counted:
                remaining -= 1
            if remaining <= 0 and rank + 1 >= len(best):
                return

    def decide_shared(self, conversation_id: str, reason: Reason) -> QuoteDecision:
        """Decide on a quote from a pulled note. It may be the user's own, from another machine."""
        if reason.speaker == "thinking":
            return QuoteDecision("thinking")
        if conversation_id in self.withheld or self.withheld.has_quote(conversation_id, reason.text):
            return QuoteDecision("withheld")
        return QuoteDecision("leaves", reason.text)

    def title(self, conversation_id: str) -> str | None:
        """Give a conversation's title if all of it may leave, since a title may tell of any turn."""
        conversation = self._conversation(conversation_id)
        turns = conversation.turns
        if turns.has_rewind or not turns.current:
            return None
        if any(map(conversation.bar_on_message, turns.current)):
            return None
        title = outline_conversation(self.store, conversation_id).title
        if not title or (self.withheld and conversation.has_withheld_part()):
            return None
        decision = self._decide_by_words(conversation_id, title)
        return decision.text if decision.outcome == "leaves" else None

    def lets_row_leave(self, conversation_id: str, message_number: int | None, title: str) -> bool:
        """Tell whether a timeline may have a title that was made of the words of this message's turn.

        With no message, only hooks have told of the turn, and it may be any of the conversation's.
        """
        conversation = self._conversation(conversation_id)
        if self._decide_by_words(conversation_id, title).outcome != "leaves":
            return False
        turns = conversation.turns
        # The conversation's own title may tell of any turn.
        if message_number is None or is_drawn_from(title, conversation.given_title):
            return conversation.lets_summary_leave(title, turns.current)
        return conversation.lets_summary_leave(title, turns.turn_of(message_number))

    def as_published(self, text: str) -> str:
        """Give a text with its paths as they would be published."""
        return as_published(text, self.project.folders)

    def _decide_by_words(self, conversation_id: str, quote: str) -> QuoteDecision:
        text = self.as_published(quote)
        if PRIVATE_MARK[:-1] in text:  # the mark may have been cut short
            return QuoteDecision("private")
        if self.withheld.has_quote(conversation_id, text):
            return QuoteDecision("withheld")
        concern = concern_in(quote, self.project.folders)
        return QuoteDecision("held back" if concern else "leaves", text, concern)

    def _conversation(self, conversation_id: str) -> "_ConversationCheck":
        if conversation_id not in self._conversations:
            self._conversations[conversation_id] = _ConversationCheck(self, conversation_id)
        return self._conversations[conversation_id]


class _ConversationCheck:
    """The rule's checks on one conversation, with what they have read of it."""

    def __init__(self, rule: Disclosure, conversation_id: str) -> None:
        self._rule = rule
        self._id = conversation_id
        self._key = conversation_key(rule.store, conversation_id)
        self.turns = Turns(rule.store, rule.project, self._key)
        self._text_of = cache(partial(message_text, rule.store, self._key))

    def bar_on_passage(self, reason: Reason) -> Barred | None:
        """Tell why a passage can never leave, if that is so."""
        if reason.speaker == "thinking" or (reason.speaker == "assistant" and self._is_thought(reason)):
            return "thinking"
        return self.bar_on_message(reason.message_number or 0)

    def bar_on_message(self, number: int) -> Barred | None:
        """Tell why nothing in a message can ever leave, if that is so."""
        return self._bar_on_words(number) or (None if number in self._committed else "not committed")

    def _bar_on_words(self, number: int) -> Barred | None:
        if number not in self.turns.current:
            return "rewound"
        if number not in self.turns.own_and_current:
            return "another project"
        return None if number in self.turns.before_private else "private"

    def lets_summary_leave(self, summary: str, numbers: Collection[int]) -> bool:
        """Tell whether words that were made of these messages may leave, with a commit or without."""
        if any(map(self._bar_on_words, numbers)):
            return False
        texts = [self._text_of(number) for number in self.turns.spoken.intersection(numbers)]
        sources = [thought for text in texts for _, thought in _THOUGHT_IN_A_REPLY.findall(text)]
        if withheld := self._rule.withheld:
            if self._id in withheld or not self._dropped_with_others.isdisjoint(numbers):
                return False
            sources += chain.from_iterable(map(withheld.passages_in, map(self._rule.as_published, texts)))
        return not any(is_drawn_from(summary, source) for source in sources)

    def withholds(self, reason: Reason) -> bool:
        """Tell whether the user dropped a passage, by some other name than that of its sentences."""
        if self._id in self._rule.withheld or reason.message_number in self._also_in_withheld_fork:
            return True
        text = self._rule.as_published(reason.text)
        message = self._rule.as_published(self._text_of(reason.message_number or 0))
        if self._rule.withheld.has_part_of(text, message):
            return True
        # Up to release 0.6.0 only a quote's label was remembered. Its passage gives the sentences back.
        names = set()
        for cut in map(self._rule.as_published, possible_quotes(reason.passage)):
            if any(label_of(name, cut) in self._rule.withheld for name in (self._id, *self._forks)):
                names |= names_of_quote(self._id, cut)
        return WithheldNames(names).has_quote(self._id, text)

    def has_withheld_part(self) -> bool:
        """Tell whether the user dropped the conversation, a fork of it, or any sentence in it."""
        if self._id in self._rule.withheld or self._also_in_withheld_fork:
            return True
        texts = map(self._rule.as_published, conversation_texts(self._rule.store, self._id))
        return any(self._rule.withheld.has_quote(self._id, text) for text in texts)

    def _is_thought(self, reason: Reason) -> bool:
        """Tell whether a passage is thinking, which some models write into the reply between tags."""
        thoughts = [
            thought for _, thought in _THOUGHT_IN_A_REPLY.findall(self._text_of(reason.message_number or 0))
        ]
        if not thoughts:
            return False
        return bool(_THOUGHT_TAG.search(reason.text)) or terms_of(reason.text) <= terms_of(" ".join(thoughts))

    @cached_property
    def _committed(self) -> set[int]:
        """The numbers of the messages whose turns reached a commit that the readers can see."""
        originals = self._forks.values() if self.turns.inherited_count else ()
        return self.turns.committed(self._visible_files([self._key]), self._visible_files(originals))

    @cached_property
    def _dropped_with_others(self) -> set[int]:
        """The numbers of the messages that wrote a dropped commit, or that a dropped fork has too."""
        files = linked_files(self._rule.store, self._key)
        dropped = (file for file in files if file.commit_hash in self._rule.dropped_commits)
        return self._also_in_withheld_fork.union(*((*file.writers, *file.evidence) for file in dropped))

    @cached_property
    def given_title(self) -> str:
        """The title that the agent or the user gave it. Empty if neither did."""
        return given_title(self._rule.store, self._key)

    def _visible_files(self, keys: Iterable[int]) -> list[LinkedFile]:
        files = (file for key in keys for file in linked_files(self._rule.store, key))
        return [file for file in files if file.commit_hash in self._rule.commits]

    @cached_property
    def _forks(self) -> dict[str, int]:
        return forks_of(self._rule.store, self._key)

    @cached_property
    def _also_in_withheld_fork(self) -> set[int]:
        """The numbers of the messages that a dropped fork has too."""
        keys = [key for name, key in self._forks.items() if name in self._rule.withheld]
        return messages_shared_with(self._rule.store, self._key, keys)
