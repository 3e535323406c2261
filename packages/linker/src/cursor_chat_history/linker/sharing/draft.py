"""What a push would do, as the user drops things from it and puts things in."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

from cursor_chat_history.linker.disclosure.withheld import Withheld, label_of
from cursor_chat_history.linker.sharing.format import Record
from cursor_chat_history.linker.sharing.records import Records, is_withheld, keeping, name_meant, quotes_in
from cursor_chat_history.linker.sharing.withdrawing import Withdrawal, Withdrawing
from cursor_chat_history.store import InvalidInputError


class Listed(NamedTuple):
    """A quote, under the first commit and conversation that have it."""

    commit_hash: str
    record: Record
    label: str
    speaker: str
    text: str
    concern: str | None


@dataclass(frozen=True, kw_only=True)
class Draft:
    remote: str
    address: str
    ref: str
    writer: str
    candidates: Records
    """Oldest commit first. They include the quotes that are held back."""
    concerns: Mapping[str, str]
    """The text of each quote that is held back, with the cause."""
    published: Records
    """The user's own records on the remote, under all of their addresses."""
    withdrawing: Withdrawing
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
    """Its records take the place of those that the remote has for the same commit and conversation."""
    dropped: Withheld = field(default_factory=Withheld)
    put_in: frozenset[str] = frozenset()
    """The texts of the held-back quotes that the user wants published."""

    @cached_property
    def records(self) -> dict[str, list[Record]]:
        """All that would be added to the remote."""
        return keeping(
            self.candidates,
            lambda commit_hash, record, quote: (
                not self._is_held_back(quote.text)
                and not is_withheld(self.dropped, commit_hash, record, quote)
            ),
        )

    @cached_property
    def quotes(self) -> list[Listed]:
        """Each quote of `records`, once."""
        return self._listed(self.records, held_back=False)

    @cached_property
    def held_back(self) -> list[Listed]:
        """Each quote that stays here unless the user puts it in, once."""
        return self._listed(self.candidates, held_back=True)

    @cached_property
    def withdrawals(self) -> list[Withdrawal]:
        return self.withdrawing.withdrawals(self.published)

    @property
    def is_empty(self) -> bool:
        return not (self.records or self.withdrawals)

    def dropping(self, names: Collection[str]) -> Self:
        withdrawing = replace(self.withdrawing, dropped_now=self.dropped | names)
        return replace(self, dropped=self.dropped | names, withdrawing=withdrawing)

    def including(self, given: str) -> Self:
        """Put in a quote that is held back, by the start of its label."""
        texts = {
            label_of(record.id, quote.text): quote.text for _, record, quote in quotes_in(self.candidates)
        }
        label = name_meant(given, texts)
        included = replace(self, put_in=self.put_in | {texts[label]})
        if all(quote.text != texts[label] for quote in included.quotes):
            raise InvalidInputError(f"{label} has been dropped. `--again` offers it again.")
        return included

    def _is_held_back(self, text: str) -> bool:
        return text in self.concerns and text not in self.put_in

    def _listed(self, records: Records, *, held_back: bool) -> list[Listed]:
        listed: dict[str, Listed] = {}
        for commit_hash, record, quote in quotes_in(records):
            text = quote.text
            if text in listed or self._is_held_back(text) != held_back:
                continue
            if not is_withheld(self.dropped, commit_hash, record, quote):
                label = label_of(record.id, text)
                listed[text] = Listed(
                    commit_hash, record, label, quote.speaker, text, self.concerns.get(text)
                )
        return list(listed.values())
