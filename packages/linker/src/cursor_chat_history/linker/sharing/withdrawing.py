"""What a push takes back from the remote: the links that the user has removed, and the agent's thinking."""

from collections.abc import Collection
from contextlib import suppress

from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.commit_log import describe
from cursor_chat_history.linker.lines.shared import SharedWriters
from cursor_chat_history.linker.sharing.draft import Withdrawal
from cursor_chat_history.linker.sharing.format import Quote, Record
from cursor_chat_history.linker.sharing.records import Records, keeping, quotes_in
from cursor_chat_history.store import Store
from cursor_chat_history.store.commits import former_hashes
from cursor_chat_history.store.importing import choices_by_hand


def due_withdrawals(store: Store, git: Git, repository_key: int, published: Records) -> list[Withdrawal]:
    """The user's own notes must have been loaded into the store."""
    pairs = {(commit_hash, record.id) for commit_hash, record, _ in quotes_in(published)}
    choices = choices_by_hand(store, {conversation_id for _, conversation_id in pairs})
    removed = set()
    for choice in choices:
        if not choice.is_linked:
            standing_for = records_standing_for(store, git, repository_key, choice.commit_hash)
            hashes = {choice.commit_hash, *former_hashes(store, [choice.commit_hash])[choice.commit_hash]}
            hashes.update(commit for commit, name in standing_for if name == choice.conversation_id)
            removed |= pairs & {(commit_hash, choice.conversation_id) for commit_hash in hashes}
    removed -= {(choice.commit_hash, choice.conversation_id) for choice in choices if choice.is_linked}
    thinking = {
        (commit_hash, record.id)
        for commit_hash, record, quote in quotes_in(published)
        if quote.speaker == "thinking"
    }
    return [
        *(Withdrawal(*pair, "link removed") for pair in sorted(removed)),
        *(Withdrawal(*pair, "thinking") for pair in sorted(thinking - removed)),
    ]


def records_standing_for(
    store: Store, git: Git, repository_key: int, commit_hash: str
) -> set[tuple[str, str]]:
    """Find the loaded records that explain a commit, each by its own commit and its conversation.

    After a rebase or a squash they are on other commits, and teammates find them by their lines.
    """
    pairs = set()
    with suppress(GitError):  # the commit may be another repository's
        paths = [file.path for commit in describe(git, [commit_hash]) for file in commit.files]
        writers = SharedWriters(store, git, repository_key, with_held=True)
        parts = (lines.part for lines in writers.in_commit(commit_hash, paths))
        pairs = {(part.commit_hash, part.conversation_id) for part in parts}
    return pairs


def after_withdrawing(published: Records, withdrawals: Collection[Withdrawal]) -> dict[str, list[Record]]:
    causes = {(each.commit_hash, each.conversation_id): each.cause for each in withdrawals}

    def is_kept(commit_hash: str, record: Record, quote: Quote) -> bool:
        cause = causes.get((commit_hash, record.id))
        return cause is None or (cause == "thinking" and quote.speaker != "thinking")

    return keeping(published, is_kept)


def link_name(commit_hash: str, conversation_id: str) -> str:
    """Name a withdrawn link in the list of what is retracted, so that no other machine publishes it again."""
    return f"{commit_hash}/{conversation_id}"
