"""Summing a range of commits up for a pull request: each commit with its reasons, and what was dropped.

It tells of the branch as its last commit has it. So work that a later commit replaced gets no reasons.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.diff import Diff, read_diffs
from cursor_chat_history.linker.git.log import RangeCommit
from cursor_chat_history.linker.linking.queries import lines_of_commit
from cursor_chat_history.linker.reasons.explain import MOST_PASSAGES, explain
from cursor_chat_history.linker.reasons.passages import terms_of
from cursor_chat_history.linker.reasons.subject import CommitMessage, Subject
from cursor_chat_history.linker.why.commit_lookup import described_commits
from cursor_chat_history.linker.why.commits import (
    own_conversations,
    shared_in_commit,
    shared_writers,
    subject_of_part,
)
from cursor_chat_history.linker.why.dropped import dropped_attempts, reverts_among
from cursor_chat_history.linker.why.readable_quotes import (
    Publish,
    first_sentences,
    is_finished_prose,
    is_likely_enough,
    leaves_open,
    opening_of,
    standing_alone,
    tells_why_alone,
    without_repeats,
)
from cursor_chat_history.linker.why.results import BranchSummary, CommitSummary, Quote
from cursor_chat_history.store import CommitRow, ConversationRow, LinkedConversation, Reason, Store
from cursor_chat_history.store.checksums import checksum_of

_MOST_SOUGHT = 24
"""How many commits' reasons are sought. The largest are taken."""
_MOST_EXPLAINED = 10
_SHORT_BRANCH = 6
"""A branch that has more explained commits than this gets one reason for each, and not two."""
_CONVERSATIONS_A_COMMIT = 2
_EDITS_TRIED = 3
_FEWEST_SHARED_TERMS = 3
_LEAST_LEFT = 0.4
"""The share of a commit's lines that the branch must keep, for its reasons to hold still."""
_LIKELIHOOD_OF_A_SECOND = 0.65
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
    code: str
    """Its changed lines."""

    def is_subject_of(self, reason: Reason) -> bool:
        """Tell whether a quote from an earlier turn is about this commit, and not about another."""
        terms = terms_of(standing_alone(reason.text))
        if terms & terms_of(self.commit.message):
            return True
        return len(terms & (terms_of(self.commit.body or "") | terms_of(self.code))) >= _FEWEST_SHARED_TERMS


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
    chosen = _within_length(without_repeats(offered, filter(None, (work.reason for work in summary.dropped))))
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
        """Give what may be said under a commit. What it leaves open, a later commit may have settled."""
        quotes, tells_why = self._in_message(work.commit)
        if not tells_why:  # otherwise the conversation would say the same again, less well
            quotes += [*self._in_conversations(work), *self._in_notes(work)]
        for quote in quotes:
            if not (work.is_followed_up and leaves_open(quote.reason.text)):
                yield quote

    def _in_message(self, commit: CommitRow) -> tuple[list[Quote], bool]:
        """Quote how a commit's body opens and its best reasons, and tell whether it has any of those."""
        if not (commit.body and commit.changed_files) or "[bot]" in commit.author:
            return [], False
        subject = Subject(commit.changed_files[0], (commit.message,), commit=CommitMessage.of(commit))
        self.subjects.append(subject)
        likely = [
            first_sentences(reason.passage)
            for reason in explain(self._store, subject).reasons
            if is_likely_enough(reason) and reason.passage != commit.message
        ]
        texts = list(filter(is_finished_prose, [opening_of(commit.body), *likely]))
        quotes = [Quote(reason=Reason(text=text, speaker="commit")) for text in texts]
        return quotes, any(text in likely for text in texts)

    def _in_conversations(self, work: _Work) -> Iterator[Quote]:
        """Quote the conversations that wrote the most, each for the first of its edits that has a reason."""
        for item in own_conversations(self._store, work.commit)[:_CONVERSATIONS_A_COMMIT]:
            for subject in islice(self._subjects_of(item, work), _EDITS_TRIED):
                reasons = self._fit_reasons(subject, work)
                for reason in self._leaving(item.conversation, reasons, work):
                    is_earlier = (reason.message_number or 0) < subject.message_number
                    yield Quote(reason=reason, is_earlier=is_earlier)
                if reasons:  # even if none left: another must not go in the stead of one that was dropped
                    break

    def _in_notes(self, work: _Work) -> Iterator[Quote]:
        for item in shared_in_commit(self._store, self._shared, work.commit) if self._shared else ():
            reasons = list(filter(tells_why_alone, item.reasons or ()))
            for reason in self._leaving(item.conversation, reasons, work):
                # A note does not say which side of the edit a quote is from.
                yield Quote(reason=reason, shared_by=item.conversation.shared_by, is_earlier=True)

    def _subjects_of(self, item: LinkedConversation, work: _Work) -> Iterator[Subject]:
        """Make a subject for each of a conversation's edits, by how much the branch keeps of it."""
        replaced = set(map(checksum_of, work.replaced))
        left = [
            lines._replace(checksums=[one for one in lines.checksums if one not in replaced])
            for lines in lines_of_commit(self._store, work.commit.commit_hash)
            if lines.conversation_id == item.conversation.conversation_id
        ]
        while subject := subject_of_part(self._store, item, CommitMessage.of(work.commit), left):
            self.subjects.append(subject)
            yield subject
            others = [lines for lines in left if lines.message_number != subject.message_number]
            if not 0 < len(others) < len(left):
                return
            left = others

    def _fit_reasons(self, subject: Subject, work: _Work) -> list[Reason]:
        """List the reasons that a reviewer could read under this commit, best first."""
        turn, reasons, _ = explain(self._store, subject, most=MOST_PASSAGES)
        if turn is None or turn.undone:
            return []
        return [
            reason
            for reason in filter(is_likely_enough, reasons)
            if reason.speaker != "thinking" and tells_why_alone(reason)
            if (reason.message_number or 0) >= (turn.prompt_number or 0) or work.is_subject_of(reason)
        ]

    def _leaving(self, row: ConversationRow, reasons: Sequence[Reason], work: _Work) -> Iterator[Reason]:
        """Give the best that may leave, cut to what stands alone. The rule sees each of them uncut."""
        is_shared = bool(row.shared_by)
        for reason in self._publish(
            row.conversation_id, reasons, work.commit.commit_hash, is_shared=is_shared
        ):
            yield reason.model_copy(update={"text": standing_alone(reason.text) or reason.text})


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
        code = "\n".join(text for lines in files for text in lines.texts)
        works.append(_Work(commit, len(added | removed), len(added), replaced, is_followed_up, code))
        added_later |= added - removed_later
        removed_later |= removed - added_later
        changed_later.update(commit.changed_files)
    return works[::-1]


def _within_length(quotes: dict[str, list[Quote]]) -> dict[str, list[Quote]]:
    """Keep a long branch readable. The commits come with the largest first, and their quotes best first."""
    explained = [(commit_hash, own) for commit_hash, own in quotes.items() if own][:_MOST_EXPLAINED]
    most = 2 if len(explained) <= _SHORT_BRANCH else 1
    kept = {}
    for commit_hash, (best, *others) in explained:
        likely = [quote for quote in others if quote.reason.likelihood >= _LIKELIHOOD_OF_A_SECOND]
        kept[commit_hash] = sorted([best, *likely][:most], key=_order_of_reading)
    return kept


def _order_of_reading(quote: Quote) -> tuple[bool, bool, int]:
    """Put the problem before its fix, and the commit's own words before the conversation's."""
    reason = quote.reason
    return reason.speaker != "commit", not reason.before_change, reason.message_number or 0
