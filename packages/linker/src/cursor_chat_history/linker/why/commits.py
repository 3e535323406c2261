"""Answering `why` for a commit, and for a range: a branch, a pull request or a merge.

Each conversation comes with why it did its part, and what became of that.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from heapq import nlargest
from typing import NamedTuple

from cursor_chat_history.linker.git.checkouts import Checkout, checkout_of
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.diff import AddedLines, added_lines
from cursor_chat_history.linker.git.log import RangeCommit
from cursor_chat_history.linker.linking.queries import LinkedLines, lines_of_commit
from cursor_chat_history.linker.listener import SyncListener
from cursor_chat_history.linker.reasons.choices import stored_choice
from cursor_chat_history.linker.reasons.explain import explain
from cursor_chat_history.linker.reasons.subject import CommitMessage, Subject, stored_message, subject_of_edit
from cursor_chat_history.linker.side_by_side import other_threads
from cursor_chat_history.linker.stored_repositories import find_repository, stored_commit
from cursor_chat_history.linker.tracing.fate import FateFinder
from cursor_chat_history.linker.tracing.shared_writers import SharedWriters
from cursor_chat_history.linker.why.commit_lookup import described_commits
from cursor_chat_history.linker.why.results import FileCommit, RangeConversation, RangeConversations
from cursor_chat_history.linker.why.teammates import as_linked_conversation, by_conversation
from cursor_chat_history.store import (
    CommitConversations,
    CommitRow,
    LinkedConversation,
    Store,
    commit_conversations,
)
from cursor_chat_history.store.code_lines import Lines
from cursor_chat_history.store.read.conversations import conversation_key
from cursor_chat_history.store.read.edits import edits_of_conversation
from cursor_chat_history.store.results import Fate

_EDITS_TRIED = 3


class _Contribution(NamedTuple):
    """What one conversation did for one commit."""

    item: LinkedConversation
    commit: CommitRow
    lines: int


def explain_commit(
    store: Store, found: CommitConversations, current: Checkout | None, *, with_fates: bool
) -> CommitConversations:
    """Give each linked conversation its reasons and its fate, and add those that teammates have shared."""
    fates = fates_in_commit(store, found, current) if with_fates else {}
    for item in found.conversations:
        item.conversation.fate = fates.get(item.conversation.conversation_id)
        _add_reasons(store, item, found.commit)
    for checkout in filter(None, (current, checkout_of(found.commit.repo_path))):
        shared = shared_writers(store, checkout)
        items = shared_in_commit(store, shared, found.commit) if shared else []
        if items:
            found.conversations += items
            found.nearby = []
            break
    return found


def why_range(
    store: Store,
    listener: SyncListener,
    checkout: Checkout,
    name: str,
    commits: Sequence[RangeCommit],
    *,
    with_fates: bool,
    most_explained: int | None = None,
) -> RangeConversations:
    """Give the conversations behind some commits, each once, and the commits that none explains.

    Those that wrote the most come first. Past `most_explained`, they have no reasons and no fate.
    """
    hashes = [commit.hash for commit in commits]
    shared = shared_writers(store, checkout)
    added = dict(added_lines(Git.of(checkout), hashes)) if shared else None
    if shared and added:
        shared.remember_added(added)

    def count_lines() -> int:
        each = added.items() if added else added_lines(Git.of(checkout), hashes)
        return sum(_distinctive_count(_without_timelines(listener, lines)) for _, lines in each)

    # The count and the fates are mostly git's work, and the reasons are ours.
    with other_threads() as pool:
        counting = pool.submit(count_lines)
        described = described_commits(store, checkout, hashes)
        contributions = _contributions(store, [described[commit_hash] for commit_hash in hashes], shared)
        chief = contributions[:most_explained]
        telling_fates = pool.submit(_fates_of, store, checkout, chief if with_fates else [])
        for item, commit, _ in map(_largest, chief):
            if not item.conversation.shared_by:
                _add_reasons(store, item, commit)
    total_lines = counting.result()
    fates = telling_fates.result()
    conversations = [_range_conversation(own, total_lines) for own in contributions]
    for row in (item.conversation for item in conversations):
        row.fate = fates.get(row.conversation_id, row.fate)
    explained = {commit_hash for item in conversations for commit_hash in item.commits}
    unexplained = [commit for commit in commits if not commit.is_merge and commit.hash not in explained]
    return RangeConversations(
        range=name,
        conversations=conversations,
        unexplained=[described[commit.hash].commit for commit in unexplained],
        total_commits=sum(not commit.is_merge or commit.hash in explained for commit in commits),
        total_lines=total_lines,
    )


def fates_in_commit(
    store: Store, found: CommitConversations, current: Checkout | None
) -> dict[str, Fate | None]:
    """Tell what became of the work that each linked conversation did on a commit's files."""
    names = [item.conversation.conversation_id for item in found.conversations]
    fates = FateFinder(store, current)
    return {name: fates.of(name, found.commit.changed_files) for name in names}


def fates_in_range(
    store: Store, checkout: Checkout, commits: Sequence[RangeCommit]
) -> dict[str, Fate | None]:
    """Give just the fates that `why_range` gives to the user's own conversations."""
    described = described_commits(store, checkout, [commit.hash for commit in commits])
    return _fates_of(store, checkout, _contributions(store, described.values(), shared=None))


def shared_writers(store: Store, checkout: Checkout) -> SharedWriters | None:
    """Open what teammates have shared for a checkout's repository. None if nothing was pulled."""
    repository = find_repository(store, checkout.git_dir)
    return SharedWriters.of(store, Git.of(checkout), repository.key if repository else None)


def shared_in_commit(store: Store, shared: SharedWriters, commit: CommitRow) -> list[LinkedConversation]:
    """List the teammates' conversations behind a commit.

    Lines that one of the user's own conversations wrote are not given to a teammate's too.
    """
    ours = {checksum for lines in lines_of_commit(store, commit.commit_hash) for checksum in lines.checksums}
    groups = by_conversation(shared.in_commit(commit.commit_hash, commit.changed_files, ours))
    total = _distinctive_count(shared.added_by(commit.commit_hash)) if groups else 0
    return [as_linked_conversation(store, group, commit.commit_hash, total) for group in groups]


def own_conversations(store: Store, commit: CommitRow) -> list[LinkedConversation]:
    """List the user's conversations behind this very commit, the surest first."""
    if not stored_commit(store, commit.commit_hash):
        return []
    return commit_conversations(store, commit.commit_hash).conversations


def subject_of_part(
    store: Store, item: LinkedConversation, message: CommitMessage, lines: LinkedLines | None
) -> Subject | None:
    """Make the subject for a conversation's part in a commit: the edit that wrote `lines`, if it has any.

    The commit's message tells what that edit was about. None if it only committed others' work.
    """
    key = conversation_key(store, item.conversation.conversation_id)
    about = (message.subject,)
    edits = edits_of_conversation(store, key, [lines.message_number]) if lines else []
    if edits:
        edit = max(edits, key=lambda edit: len(edit.added.text))
        return subject_of_edit(store, edit, about, commit=message, quotes_commit=False)
    if item.turn and (item.link.matched_files or item.link.evidence.kind == "manual"):
        path = next(iter(item.link.matched_files), "")
        return Subject(path, about, (), message, key, item.turn.message_number, quotes_commit=False)
    return None


def _contributions(
    store: Store, commits: Iterable[FileCommit], shared: SharedWriters | None
) -> list[list[_Contribution]]:
    """Gather what each conversation did for some commits. The one that wrote the most comes first."""
    by_conversation_id: dict[str, list[_Contribution]] = defaultdict(list)
    for described in commits:
        commit = described.commit
        found = _own_contributions(store, commit) if described.conversation_ids else []
        if shared:
            items = shared_in_commit(store, shared, commit)
            found += [_Contribution(item, commit, item.link.evidence.matched_lines) for item in items]
        for contribution in found:
            by_conversation_id[contribution.item.conversation.conversation_id].append(contribution)
    return sorted(by_conversation_id.values(), key=_lines_in, reverse=True)


def _own_contributions(store: Store, commit: CommitRow) -> list[_Contribution]:
    counts: dict[str, int] = defaultdict(int)
    for lines in lines_of_commit(store, commit.commit_hash):
        counts[lines.conversation_id] += len(lines.checksums)
    items = own_conversations(store, commit)
    return [_Contribution(item, commit, counts[item.conversation.conversation_id]) for item in items]


def _files_of(own: Sequence[_Contribution]) -> list[str]:
    return sorted({path for contribution in own for path in contribution.item.link.matched_files})


def _lines_in(own: Sequence[_Contribution]) -> int:
    return sum(contribution.lines for contribution in own)


def _largest(own: Sequence[_Contribution]) -> _Contribution:
    return max(own, key=lambda contribution: contribution.lines)


def _fates_of(
    store: Store, checkout: Checkout, contributions: Iterable[Sequence[_Contribution]]
) -> dict[str, Fate | None]:
    """Tell what became of the work that each of the user's own conversations did for a range."""
    rows = ((own[0].item.conversation, _files_of(own)) for own in contributions)
    files = {row.conversation_id: paths for row, paths in rows if not row.shared_by}
    fates = FateFinder(store, checkout, files)
    return {name: fates.of(name, paths) for name, paths in files.items()}


def _range_conversation(own: Sequence[_Contribution], total_lines: int) -> RangeConversation:
    """Sum up what one conversation did for a range, with the reasons of the commit it wrote the most of."""
    item = _largest(own).item
    lines = _lines_in(own)
    return RangeConversation(
        conversation=item.conversation,
        link=item.link,
        turn=item.turn,
        reasons=item.reasons or [],
        subjects=item.subjects,
        files=_files_of(own),
        commits=[contribution.commit.commit_hash for contribution in own],
        lines=lines,
        share=round(min(1, lines / total_lines), 4) if total_lines else 0,
    )


def _add_reasons(store: Store, item: LinkedConversation, commit: CommitRow) -> None:
    """Add the reasons for a conversation's largest edit or, if it has none, for one of the next largest."""
    message = stored_message(store, commit.commit_hash) or CommitMessage.of(commit)
    linked = lines_of_commit(store, commit.commit_hash)
    own = [lines for lines in linked if lines.conversation_id == item.conversation.conversation_id]
    largest = nlargest(_EDITS_TRIED, own, key=lambda lines: len(lines.checksums))
    tried: Sequence[LinkedLines | None] = largest or [None]
    for lines in tried:
        subject = subject_of_part(store, item, message, lines)
        if subject is None:
            return
        turn, item.reasons, _ = explain(store, subject)
        if item.reasons or not item.subjects:
            item.turn = turn
        item.subjects = [*item.subjects, subject]
        if item.reasons or stored_choice(store, subject) is not None:
            return


def _without_timelines(listener: SyncListener, added: AddedLines) -> AddedLines:
    """Take the rows of folder timelines out of added lines, since they are nobody's work."""
    kept = dict(added)
    for path in filter(listener.may_hold_timeline, added):
        kept[path] = dict(enumerate(listener.without_timeline("\n".join(added[path].values())).split("\n")))
    return kept


def _distinctive_count(added: AddedLines) -> int:
    """Count lines as links do: each once in its file, and none such as `}`."""
    files = (Lines.in_file(path, "\n".join(lines.values()), "") for path, lines in added.items())
    return sum(len(lines.added.distinctive) for lines in files)
