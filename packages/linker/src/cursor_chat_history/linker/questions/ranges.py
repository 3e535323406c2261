"""The conversations behind a branch, a pull request or a merge."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from cursor_chat_history.linker.copies import Copies
from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.hunks import AddedLines, added_lines
from cursor_chat_history.linker.git.ranges import RangeCommit
from cursor_chat_history.linker.lines.fate_finder import FateFinder
from cursor_chat_history.linker.questions.commit_reasons import (
    add_reasons,
    distinctive_count,
    shared_in_commit,
    shared_writers,
)
from cursor_chat_history.linker.questions.commits import described_commits, stored_commit
from cursor_chat_history.store import CommitRow, LinkedConversation, Store, commit_conversations
from cursor_chat_history.store.answers import RangeConversation, RangeConversations
from cursor_chat_history.store.links import lines_of_commit


class _Contribution(NamedTuple):
    """What one conversation did for one commit."""

    item: LinkedConversation
    commit: CommitRow
    lines: int


def why_range(
    store: Store, copies: Copies, checkout: Checkout, name: str, commits: Sequence[RangeCommit]
) -> RangeConversations:
    hashes = [commit.hash for commit in commits]
    described = described_commits(store, checkout, hashes)
    shared = shared_writers(store, checkout)
    contributions: dict[str, list[_Contribution]] = defaultdict(list)
    explained = set()
    total_lines = 0
    for commit_hash, added in added_lines(Git.of(checkout), hashes):
        total_lines += distinctive_count(_hand_written(copies, added))
        commit = described[commit_hash].commit
        own = _own_contributions(store, commit)
        if shared:
            shared.know({commit_hash: added})
            items = shared_in_commit(store, shared, commit)
            own += [_Contribution(item, commit, item.link.evidence.matched_lines) for item in items]
        for contribution in own:
            contributions[contribution.item.conversation.conversation_id].append(contribution)
            explained.add(commit_hash)
    ours = [name for name, own in contributions.items() if not own[0].item.conversation.shared_by]
    fates = FateFinder(store, checkout, ours)
    conversations = [_summed_up(store, fates, own, total_lines) for own in contributions.values()]
    unexplained = [commit for commit in commits if not commit.is_merge and commit.hash not in explained]
    return RangeConversations(
        range=name,
        conversations=sorted(conversations, key=lambda item: -item.lines),
        unexplained=[described[commit.hash].commit for commit in unexplained],
        total_commits=sum(not commit.is_merge or commit.hash in explained for commit in commits),
        total_lines=total_lines,
    )


def _hand_written(copies: Copies, added: AddedLines) -> AddedLines:
    """A timeline's rows are nobody's work."""
    kept = dict(added)
    for path in filter(copies.may_hold_timeline, added):
        kept[path] = dict(enumerate(copies.without_timeline("\n".join(added[path].values())).split("\n")))
    return kept


def _own_contributions(store: Store, commit: CommitRow) -> list[_Contribution]:
    if not stored_commit(store, commit.commit_hash):
        return []
    counts: dict[str, int] = defaultdict(int)
    for lines in lines_of_commit(store, commit.commit_hash):
        counts[lines.conversation_id] += len(lines.checksums)
    items = commit_conversations(store, commit.commit_hash).conversations
    return [_Contribution(item, commit, counts[item.conversation.conversation_id]) for item in items]


def _summed_up(
    store: Store, fates: FateFinder, own: Sequence[_Contribution], total_lines: int
) -> RangeConversation:
    """Its reasons are those of the commit that it wrote the most of."""
    item, commit, _ = max(own, key=lambda contribution: contribution.lines)
    files = sorted({path for contribution in own for path in contribution.item.link.matched_files})
    if not item.conversation.shared_by:
        add_reasons(store, item, commit)
        item.conversation.fate = fates.of(item.conversation.conversation_id, files)
    lines = sum(contribution.lines for contribution in own)
    return RangeConversation(
        conversation=item.conversation,
        link=item.link,
        turn=item.turn,
        reasons=item.reasons or [],
        files=files,
        commits=[contribution.commit.commit_hash for contribution in own],
        lines=lines,
        share=round(min(1, lines / total_lines), 4) if total_lines else 0,
    )
