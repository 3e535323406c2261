"""What a push takes back from the remote."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from cursor_chat_history.linker.disclosure.withheld import Withheld
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.commit_log import describe
from cursor_chat_history.linker.lines.shared import SharedWriters
from cursor_chat_history.linker.sharing.format import Quote, Record
from cursor_chat_history.linker.sharing.records import Records, keeping, quotes_in
from cursor_chat_history.store import Store
from cursor_chat_history.store.commits import former_hashes
from cursor_chat_history.store.sharing import sharing_choices

Cause: TypeAlias = Literal["link removed", "dropped", "thinking"]
Pair: TypeAlias = tuple[str, str]
"""A commit's hash and a conversation's id."""


class Withdrawal(NamedTuple):
    """Some or all of the quotes of one record on the remote."""

    commit_hash: str
    conversation_id: str
    cause: Cause


@dataclass(frozen=True)
class Withdrawing:
    """Tells which of the user's published quotes should be there no longer."""

    removed_links: Collection[Pair]
    dropped: Withheld

    def cause_for(self, commit_hash: str, record: Record, quote: Quote) -> Cause | None:
        if (commit_hash, record.id) in self.removed_links:
            return "link removed"
        if self.dropped.has_quote(record.id, quote.text):
            return "dropped"
        # Releases up to 0.6.0 published it.
        return "thinking" if quote.speaker == "thinking" else None

    def withdrawals(self, published: Records) -> list[Withdrawal]:
        found = []
        for commit_hash, record, quote in quotes_in(published):
            cause = self.cause_for(commit_hash, record, quote)
            if cause:
                found.append(Withdrawal(commit_hash, record.id, cause))
        return list(dict.fromkeys(found))

    def kept(self, published: Records) -> dict[str, list[Record]]:
        return keeping(published, lambda *quoted: not self.cause_for(*quoted))

    def names(self, published: Records) -> set[str]:
        """Name what goes, for the list of what is retracted. No other machine then publishes it again."""
        names: set[str] = set()
        for commit_hash, record, quote in quotes_in(published):
            names.update(self.dropped.names_in(record.id, quote.text))
            if (commit_hash, record.id) in self.removed_links:
                names.add(link_name(commit_hash, record.id))
        return names


def dropped_here(store: Store) -> Withheld:
    """Give what the user withheld on this machine, or on one whose store was imported.

    What was only read from a remote's list is left out, since its machine may have published it again.
    """
    return Withheld(
        choice.name for choice in sharing_choices(store) if choice.is_withheld and choice.conversation_id
    )


def removed_links(store: Store, git: Git, repository_key: int, published: Records) -> set[Pair]:
    """Find the records of links that the user has removed. The notes must have been loaded into the store."""
    from cursor_chat_history.store.importing import choices_by_hand  # it loads the writers

    pairs = {(commit_hash, record.id) for commit_hash, record, _ in quotes_in(published)}
    choices = choices_by_hand(store, {conversation_id for _, conversation_id in pairs})
    removed = set()
    for choice in choices:
        if not choice.is_linked:
            standing_for = records_standing_for(store, git, repository_key, choice.commit_hash)
            hashes = {choice.commit_hash, *former_hashes(store, [choice.commit_hash])[choice.commit_hash]}
            hashes.update(commit for commit, name in standing_for if name == choice.conversation_id)
            removed |= pairs & {(commit_hash, choice.conversation_id) for commit_hash in hashes}
    return removed - {(choice.commit_hash, choice.conversation_id) for choice in choices if choice.is_linked}


def records_standing_for(store: Store, git: Git, repository_key: int, commit_hash: str) -> set[Pair]:
    """Find the loaded records that explain a commit.

    After a rebase or a squash they are on other commits, and teammates find them by their lines.
    """
    pairs = set()
    with suppress(GitError):  # the commit may be another repository's
        paths = [file.path for commit in describe(git, [commit_hash]) for file in commit.files]
        writers = SharedWriters(store, git, repository_key, with_held=True)
        parts = (lines.part for lines in writers.in_commit(commit_hash, paths))
        pairs = {(part.commit_hash, part.conversation_id) for part in parts}
    return pairs


def link_name(commit_hash: str, conversation_id: str) -> str:
    return f"{commit_hash}/{conversation_id}"
