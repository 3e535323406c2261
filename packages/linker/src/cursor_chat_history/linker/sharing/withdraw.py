"""What a push takes back from the remote."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Self, TypeAlias

from cursor_chat_history.linker.disclosure.withheld import WithheldNames, sharing_choices
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.log import describe
from cursor_chat_history.linker.sharing.notes import (
    NoteQuote,
    NoteRecord,
    RecordsByCommit,
    filter_quotes,
    join_records,
    quotes_in,
)
from cursor_chat_history.linker.sharing.own_notes import OwnNotes
from cursor_chat_history.linker.stored_repositories import former_hashes
from cursor_chat_history.linker.tracing.shared_writers import SharedWriters
from cursor_chat_history.store import Store

WithdrawalCause: TypeAlias = Literal["link removed", "dropped", "thinking"]
RecordKey: TypeAlias = tuple[str, str]
"""A commit's hash and a conversation's id."""


class Withdrawal(NamedTuple):
    """Some or all of the quotes of one record on the remote, and why they must go."""

    commit_hash: str
    conversation_id: str
    cause: WithdrawalCause
    quotes: list[str]


@dataclass(frozen=True)
class WithdrawalRule:
    """Tells which of the user's published quotes should be there no longer."""

    removed_links: Collection[RecordKey]
    dropped_earlier: WithheldNames
    published_since: Collection[RecordKey] = ()
    """Records that were pushed after those choices, as by `--again` on another machine. They stay."""
    dropped_now: WithheldNames = field(default_factory=WithheldNames)

    @classmethod
    def of(
        cls, store: Store, git: Git, repository_key: int, notes: Sequence[OwnNotes], *, offers_again: bool
    ) -> Self:
        """Make the rule from the user's choices so far. The notes must have been loaded into the store."""
        # What was only read from a remote's list has no conversation, and its time is not known.
        choices = (
            choice for choice in sharing_choices(store) if choice.is_withheld and choice.conversation_id
        )
        times = {choice.name: choice.chosen_at for choice in choices}
        removed = _removed_links(store, git, repository_key, join_records(own.records for own in notes))
        rule = cls(removed, WithheldNames(() if offers_again else times))
        published_since = set()
        for own in notes:
            for withdrawal in rule.withdrawals(own.records):
                chosen_at = rule._time_of(withdrawal, times)
                if chosen_at and chosen_at < own.changed_at(withdrawal.commit_hash):
                    published_since.add((withdrawal.commit_hash, withdrawal.conversation_id))
        return replace(rule, published_since=published_since)

    def cause_for(self, commit_hash: str, record: NoteRecord, quote: NoteQuote) -> WithdrawalCause | None:
        """Tell why a published quote must go. None if it stays."""
        is_overruled = (commit_hash, record.id) in self.published_since
        if (commit_hash, record.id) in self.removed_links and not is_overruled:
            return "link removed"
        if self.dropped_earlier.has_quote(record.id, quote.text) and not is_overruled:
            return "dropped"
        if self.dropped_now.has_quote(record.id, quote.text):
            return "dropped"
        # Releases up to 0.6.0 published it.
        return "thinking" if quote.speaker == "thinking" else None

    def withdrawals(self, published: RecordsByCommit) -> list[Withdrawal]:
        """List the quotes that must go, by record and cause."""
        texts: dict[tuple[str, str, WithdrawalCause], list[str]] = {}
        for commit_hash, record, quote in quotes_in(published):
            cause = self.cause_for(commit_hash, record, quote)
            if cause:
                texts.setdefault((commit_hash, record.id, cause), []).append(quote.text)
        return [Withdrawal(*what, quotes) for what, quotes in texts.items()]

    def kept(self, published: RecordsByCommit) -> dict[str, list[NoteRecord]]:
        """Give the records without the quotes that must go."""
        return filter_quotes(published, lambda *quoted: not self.cause_for(*quoted))

    def names(self, published: RecordsByCommit) -> set[str]:
        """Name what goes, for the list of what is retracted. No other machine then publishes it again."""
        dropped = self.dropped_earlier | self.dropped_now.names
        names = set()
        for commit_hash, conversation_id, cause, quotes in self.withdrawals(published):
            if cause == "link removed":
                names.add(link_name(commit_hash, conversation_id))
            names.update(name for text in quotes for name in dropped.names_in(conversation_id, text))
        return names

    def _time_of(self, withdrawal: Withdrawal, times: Mapping[str, int]) -> int | None:
        """Tell when the user made the choice that a withdrawal follows from, if that is known."""
        _, conversation_id, cause, quotes = withdrawal
        if cause == "link removed":  # its commit may have been rewritten since
            names = [name for name in times if name.endswith(link_name("", conversation_id))]
        else:
            names = [name for text in quotes for name in self.dropped_earlier.names_in(conversation_id, text)]
        return max((times[name] for name in names), default=None)


def link_name(commit_hash: str, conversation_id: str) -> str:
    """Name a link that the user removed, among what is withheld or retracted."""
    return f"{commit_hash}/{conversation_id}"


def records_explaining(store: Store, git: Git, repository_key: int, commit_hash: str) -> set[RecordKey]:
    """Find the loaded records that explain a commit.

    After a rebase or a squash they are on other commits, and teammates find them by their lines.
    """
    pairs = set()
    with suppress(GitError):  # the commit may be another repository's
        paths = [file.path for commit in describe(git, [commit_hash]) for file in commit.files]
        writers = SharedWriters(store, git, repository_key, with_stored=True)
        parts = (lines.part for lines in writers.in_commit(commit_hash, paths))
        pairs = {(part.commit_hash, part.conversation_id) for part in parts}
    return pairs


def _removed_links(store: Store, git: Git, repository_key: int, published: RecordsByCommit) -> set[RecordKey]:
    """Find the records of links that the user has removed."""
    from cursor_chat_history.linker.linking.manual_links import choices_by_hand

    pairs = {(commit_hash, record.id) for commit_hash, record, _ in quotes_in(published)}
    choices = choices_by_hand(store, {conversation_id for _, conversation_id in pairs})
    removed = set()
    for choice in choices:
        if not choice.is_linked:
            explaining = records_explaining(store, git, repository_key, choice.commit_hash)
            hashes = {choice.commit_hash, *former_hashes(store, [choice.commit_hash])[choice.commit_hash]}
            hashes.update(commit for commit, name in explaining if name == choice.conversation_id)
            removed |= pairs & {(commit_hash, choice.conversation_id) for commit_hash in hashes}
    return removed - {(choice.commit_hash, choice.conversation_id) for choice in choices if choice.is_linked}
