"""A draft of a push: the quotes that it offers for each commit, as the user drops some and puts some in."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

from cursor_chat_history.linker.disclosure.withheld import WithheldNames, label_of
from cursor_chat_history.linker.reasons.subject import Subject
from cursor_chat_history.linker.sharing.notes import (
    NoteRecord,
    RecordsByCommit,
    filter_quotes,
    is_withheld,
    quotes_in,
    resolve_name,
)
from cursor_chat_history.linker.sharing.withdraw import Withdrawal, WithdrawalRule
from cursor_chat_history.store import InvalidInputError


class ListedQuote(NamedTuple):
    """A quote as the user is shown it, under the first commit and conversation that have it."""

    commit_hash: str
    record: NoteRecord
    label: str
    speaker: str
    text: str
    concern: str | None
    """Why it is or was held back."""


@dataclass(frozen=True, kw_only=True)
class Draft:
    """All that a push would publish and withdraw. Each change to it gives a new draft."""

    remote: str
    address: str
    ref: str
    writer: str
    candidates: RecordsByCommit
    """The records on offer, oldest commit first. They include the quotes that are held back."""
    concerns: Mapping[str, str]
    """The text of each quote that is held back, with the cause."""
    explained: Sequence[Subject]
    """What the quotes were sought for, so that `--ask` can put the same questions to a model."""
    published: RecordsByCommit
    """The user's own records on the remote, under all of their addresses."""
    withdrawal_rule: WithdrawalRule
    subjects: Mapping[str, str]
    waiting: int
    """How many linked commits the remote does not have yet."""
    left_out: Mapping[str, int]
    """How many quotes are not offered, by the rule's outcome."""
    withheld_links: int
    """How many links were passed over because their commit or conversation was dropped or retracted."""
    is_shallow: bool
    offers_again: bool
    """It may hold what the user once dropped or retracted."""
    replaces: bool
    """Its records replace those that the remote has for the same commit and conversation."""
    dropped: WithheldNames = field(default_factory=WithheldNames)
    """What the user has dropped from this draft."""
    put_in: frozenset[str] = frozenset()
    """The texts of the held-back quotes that the user wants published."""

    @cached_property
    def records(self) -> dict[str, list[NoteRecord]]:
        """All that would be added to the remote."""
        return filter_quotes(
            self.candidates,
            lambda commit_hash, record, quote: (
                not self._is_held_back(quote.text)
                and not is_withheld(self.dropped, commit_hash, record, quote)
            ),
        )

    @cached_property
    def quotes(self) -> list[ListedQuote]:
        """Each quote of `records`, once."""
        return self._listed(self.records, held_back=False)

    @cached_property
    def held_back(self) -> list[ListedQuote]:
        """Each quote that stays here unless the user puts it in, once."""
        return self._listed(self.candidates, held_back=True)

    @cached_property
    def withdrawals(self) -> list[Withdrawal]:
        """All that would be taken off the remote."""
        return self.withdrawal_rule.withdrawals(self.published)

    @property
    def is_empty(self) -> bool:
        return not (self.records or self.withdrawals)

    def dropping(self, names: Collection[str]) -> Self:
        """Give the draft without these names. What the remote has of them is then withdrawn."""
        withdrawal_rule = replace(self.withdrawal_rule, dropped_now=self.dropped | names)
        return replace(self, dropped=self.dropped | names, withdrawal_rule=withdrawal_rule)

    def including(self, given: str) -> Self:
        """Give the draft with a held-back quote put in, by the start of its label."""
        texts = {
            label_of(record.id, quote.text): quote.text for _, record, quote in quotes_in(self.candidates)
        }
        label = resolve_name(given, texts)
        included = replace(self, put_in=self.put_in | {texts[label]})
        if all(quote.text != texts[label] for quote in included.quotes):
            raise InvalidInputError(f"{label} has been dropped. `--again` offers it again.")
        return included

    def _is_held_back(self, text: str) -> bool:
        return text in self.concerns and text not in self.put_in

    def _listed(self, records: RecordsByCommit, *, held_back: bool) -> list[ListedQuote]:
        listed: dict[str, ListedQuote] = {}
        for commit_hash, record, quote in quotes_in(records):
            text = quote.text
            if text in listed or self._is_held_back(text) != held_back:
                continue
            if not is_withheld(self.dropped, commit_hash, record, quote):
                label = label_of(record.id, text)
                listed[text] = ListedQuote(
                    commit_hash, record, label, quote.speaker, text, self.concerns.get(text)
                )
        return list(listed.values())
