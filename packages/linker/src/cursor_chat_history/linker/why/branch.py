"""Summing a range of commits up for a pull request: each commit with its reasons, and what was dropped.

It tells of the branch as its last commit has it. So work that a later commit replaced gets no reasons.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.diff import Diff, read_diffs
from cursor_chat_history.linker.git.log import RangeCommit
from cursor_chat_history.linker.linking.queries import lines_of_commit
from cursor_chat_history.linker.reasons.explain import MOST_PASSAGES, explain
from cursor_chat_history.linker.reasons.subject import CommitMessage, Subject
from cursor_chat_history.linker.why.branch_quotes import Publish, best_quotes, stands_alone
from cursor_chat_history.linker.why.commit_lookup import described_commits
from cursor_chat_history.linker.why.commits import (
    own_conversations,
    shared_in_commit,
    shared_writers,
    subject_of_part,
)
from cursor_chat_history.linker.why.dropped import dropped_attempts, reverts_among
from cursor_chat_history.linker.why.results import BranchSummary, CommitSummary, Quote
from cursor_chat_history.store import CommitRow, Store
from cursor_chat_history.store.checksums import checksum_of

_MOST_SOUGHT = 24
"""How many commits' reasons are sought. The largest are taken."""
_MOST_EXPLAINED = 10
_SHORT_BRANCH = 6
"""A branch that has more explained commits than this gets one reason for each, and not two."""
_CONVERSATIONS_A_COMMIT = 2
_LEAST_LEFT = 0.4
"""The share of a commit's lines that the branch must keep, for its reasons to hold still."""
_IS_FIXUP = re.compile(r"(?:fixup|squash|amend)! ")


class _Work(NamedTuple):
    """A commit, with what the later ones left of it."""

    commit: CommitRow
    size: int
    """How many lines it added and removed. Lines such as `}` are not counted."""
    added: int
    replaced: frozenset[str]
    """Those of its added lines that a later commit took out."""
    is_followed_up: bool
    """A later commit changed one of its files."""


def summarize_branch(
    store: Store, checkout: Checkout, commits: Sequence[RangeCommit], publish: Publish
) -> BranchSummary:
    """Sum up some commits, which come oldest first. Only what `publish` lets through is quoted."""
    hashes = [commit.hash for commit in commits if not commit.is_merge]
    described = described_commits(store, checkout, hashes)
    rows = [described[commit_hash].commit for commit_hash in hashes]
    reverts, undone = reverts_among(rows)
    rows = [row for row in rows if row.commit_hash not in undone]
    diffs = read_diffs(Git.of(checkout), [row.commit_hash for row in rows])
    works = [work for work in _works(rows, diffs) if not _IS_FIXUP.match(work.commit.message)]
    summary = BranchSummary(commits=[], dropped=reverts)
    if rows:
        attempts, summary.subjects = dropped_attempts(store, checkout, rows, commits[-1].hash, publish)
        summary.dropped += attempts
    finder = _QuoteFinder(store, checkout, publish)
    standing = [work for work in works if len(work.replaced) <= (1 - _LEAST_LEFT) * work.added]
    largest = sorted(standing, key=lambda work: -work.size)[:_MOST_SOUGHT]
    offered = {work.commit.commit_hash: list(finder.quotes(work)) for work in largest}
    summary.subjects += finder.subjects
    chosen = _within_length(best_quotes(offered, [work.why for work in summary.dropped if work.why]))
    summary.commits = [
        CommitSummary(commit=work.commit, quotes=chosen.get(work.commit.commit_hash, [])) for work in works
    ]
    return summary


class _QuoteFinder:
    """Finds the publishable reasons for each commit: in its message, its conversations and shared notes."""

    def __init__(self, store: Store, checkout: Checkout, publish: Publish) -> None:
        self._store = store
        self._publish = publish
        self._shared = shared_writers(store, checkout)
        self.subjects: list[Subject] = []

    def quotes(self, work: _Work) -> Iterator[Quote]:
        commit = work.commit
        message = CommitMessage.of(commit)
        subjects = self._subjects_in_conversations(work)
        if not subjects and commit.body and commit.changed_files:
            subjects[""] = Subject(commit.changed_files[0], (commit.message,), commit=message)
        self.subjects += subjects.values()
        for conversation_id, subject in subjects.items():
            turn, reasons, _ = explain(self._store, subject, most=MOST_PASSAGES)
            fit = [reason for reason in reasons if stands_alone(reason, commit.message, work.is_followed_up)]
            yield from (Quote(reason=reason) for reason in fit if reason.speaker == "commit")
            said = [reason for reason in fit if reason.speaker != "commit"]
            if said and not (turn and turn.undone):
                for reason in self._publish(conversation_id, said, commit.commit_hash, is_shared=False):
                    is_earlier = (reason.message_number or 0) < subject.message_number
                    yield Quote(reason=reason, is_earlier=is_earlier)
        for item in shared_in_commit(self._store, self._shared, commit) if self._shared else ():
            row = item.conversation
            fit = [
                one for one in item.reasons or () if stands_alone(one, commit.message, work.is_followed_up)
            ]
            for reason in self._publish(row.conversation_id, fit, commit.commit_hash, is_shared=True):
                # A note does not say which side of the edit a quote is from.
                yield Quote(reason=reason, shared_by=row.shared_by, is_earlier=True)

    def _subjects_in_conversations(self, work: _Work) -> dict[str, Subject]:
        """Make a subject for each of the conversations that wrote the most of what is left, by their ids."""
        replaced = set(map(checksum_of, work.replaced))
        left = [
            lines._replace(checksums=[one for one in lines.checksums if one not in replaced])
            for lines in lines_of_commit(self._store, work.commit.commit_hash)
        ]
        message = CommitMessage.of(work.commit)
        subjects = {}
        for item in own_conversations(self._store, work.commit)[:_CONVERSATIONS_A_COMMIT]:
            subject = subject_of_part(self._store, item, message, left)
            if subject:
                subjects[item.conversation.conversation_id] = subject._replace(quotes_commit=True)
        return subjects


def _works(commits: Sequence[CommitRow], diffs: dict[str, Diff]) -> list[_Work]:
    """Tell of each commit what the later ones left of it. A line that went to another file is left."""
    works = []
    removed_later: set[str] = set()
    added_later: set[str] = set()
    changed_later: set[str] = set()
    for commit in reversed(commits):
        files = diffs[commit.commit_hash].values()
        added = {line for lines in files for line in lines.added.distinctive}
        removed = {line for lines in files for line in lines.removed.distinctive}
        is_followed_up = not changed_later.isdisjoint(commit.changed_files)
        replaced = frozenset(added & removed_later)
        works.append(_Work(commit, len(added | removed), len(added), replaced, is_followed_up))
        added_later |= added - removed_later
        removed_later |= removed - added_later
        changed_later.update(commit.changed_files)
    return works[::-1]


def _within_length(quotes: dict[str, list[Quote]]) -> dict[str, list[Quote]]:
    """Keep a long branch readable. The commits come with the largest first, and their quotes best first."""
    explained = [(commit_hash, own) for commit_hash, own in quotes.items() if own][:_MOST_EXPLAINED]
    most = 2 if len(explained) <= _SHORT_BRANCH else 1
    return {commit_hash: sorted(own[:most], key=_order_of_reading) for commit_hash, own in explained}


def _order_of_reading(quote: Quote) -> tuple[bool, bool, int]:
    """Put the problem before its fix, and the commit's own words before the conversation's."""
    reason = quote.reason
    return reason.speaker != "commit", not reason.before_change, reason.message_number or 0
