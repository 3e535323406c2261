"""Summing a range of commits up for a pull request: each commit with its reasons, and what was dropped.

It tells of the branch as its last commit has it. So work that a later commit replaced gets no reasons.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, takewhile
from typing import NamedTuple

from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.diff import Diff, read_diffs
from cursor_chat_history.linker.git.log import RangeCommit
from cursor_chat_history.linker.linking.queries import lines_of_commit
from cursor_chat_history.linker.reasons.explain import MOST_PASSAGES, explain
from cursor_chat_history.linker.reasons.passages import passages_of_commit
from cursor_chat_history.linker.reasons.passed_over import passed_over
from cursor_chat_history.linker.reasons.subject import CommitMessage, Subject
from cursor_chat_history.linker.why.commit_bodies import parts_of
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
    adds_a_cause,
    best_of_each,
    is_about,
    is_likely_enough,
    leaves_open,
    standing_alone,
    tells_why_alone,
)
from cursor_chat_history.linker.why.results import BodyPart, BranchSummary, CommitSummary, Quote
from cursor_chat_history.store import CommitRow, ConversationRow, LinkedConversation, Reason, Store
from cursor_chat_history.store.checksums import checksum_of

_MOST_EXPLAINED = 8
"""How many commits are explained. The largest are taken."""
_ROOM_FOR_BODIES = 3000
_ROOM_FOR_A_BODY = 900
_CONVERSATIONS_A_COMMIT = 2
_EDITS_TRIED = 3
_LEAST_LEFT = 0.7
"""The share of a commit's lines that the branch must keep, for its reasons to hold still."""
_LEAST_LEFT_OF_THE_LARGEST = 0.4
"""Later commits work the main one over, and it still tells what the branch is for."""
_LEAST_QUOTED = 0.05
"""A commit's size beside the largest, below which the talk that led to it is an aside."""
_WEIGHT_OF_SUPPORT = 0.2
_IS_SUPPORT = re.compile(r"(?:\b|_)(?:tests?|specs?|e2e|docs?|dist|lock)(?:\b|_)|\.(?:mdx?|sum|json|svg)$")
"""The path of a test, a document, data or something built. They are long for the work that they stand for."""
_ANSWERS_A_REVIEW = re.compile(
    r"\A(?:.*\n)??(?:\S+: )?address\w* .{0,30}\b(?:review|feedback|comments)\b", re.IGNORECASE
)
"""A message whose subject or body opens so. Such a commit mends the main work, however large it is."""
_IS_FIXUP = re.compile(r"(?:fixup|squash|amend)! ")


class _Work(NamedTuple):
    """A commit, with what the later ones left of it."""

    commit: CommitRow
    sizes: dict[str, float]
    """How many lines it changed in each file. Lines such as `}` are not counted, and tests count for less."""
    added: int
    replaced: frozenset[str]
    """Those of its added lines that a later commit took out."""
    is_followed_up: bool
    """A later commit changed one of its files."""

    @property
    def size(self) -> int:
        is_answer = _ANSWERS_A_REVIEW.search(f"{self.commit.message}\n{self.commit.body or ''}")
        return round(sum(self.sizes.values()) * (_WEIGHT_OF_SUPPORT if is_answer else 1))

    def body(self, room: int) -> list[BodyPart]:
        """Give how its body opens. What that leaves open, a later commit may have settled."""
        parts = parts_of(self.commit.body or "", room)
        return list(takewhile(lambda part: not self.may_have_settled("".join(part)), parts))

    def may_have_settled(self, text: str) -> bool:
        return self.is_followed_up and leaves_open(text)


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
    # A branch that was merged with its own rebased copy has each commit twice.
    works = list({(one.commit.message, one.commit.body, *one.sizes): one for one in works}.values())
    summary = BranchSummary(commits=[], dropped=reverts)
    if rows:
        attempts, summary.subjects = dropped_attempts(store, checkout, rows, commits[-1].hash, publish)
        summary.dropped += attempts
    finder = _QuoteFinder(store, checkout, publish)
    by_size = sorted(
        (work for work in works if "[bot]" not in work.commit.author), key=lambda work: -work.size
    )
    standing = (
        work
        for work in by_size
        if len(work.replaced)
        <= work.added * (1 - (_LEAST_LEFT_OF_THE_LARGEST if work is by_size[0] else _LEAST_LEFT))
    )
    largest = list(islice(standing, _MOST_EXPLAINED))
    room = min(_ROOM_FOR_A_BODY, _ROOM_FOR_BODIES // max(1, len(largest)))
    bodies = {work.commit.commit_hash: work.body(room) for work in largest}
    quoted = (work for work in largest if work.size >= _LEAST_QUOTED * by_size[0].size)
    offered = {work.commit.commit_hash: list(finder.quotes(work)) for work in quoted}
    summary.subjects += finder.subjects
    quotes = best_of_each(offered, filter(None, (work.reason for work in summary.dropped)))
    for work in works:
        name = work.commit.commit_hash
        files = sorted(work.commit.changed_files, key=lambda path: -work.sizes.get(path, 0))
        told = CommitSummary(
            commit=work.commit, size=work.size, files=files, body=bodies.get(name, []), quote=quotes.get(name)
        )
        summary.commits.append(told)
    return summary


class _QuoteFinder:
    """Finds the publishable reasons for each commit, in its conversations and in shared notes."""

    def __init__(self, store: Store, checkout: Checkout, publish: Publish) -> None:
        self._store = store
        self._publish = publish
        self._shared = shared_writers(store, checkout)
        self.subjects: list[Subject] = []

    def quotes(self, work: _Work) -> Iterator[Quote]:
        """Give what may be quoted under a commit. Its body is the better text, so a quote must add to it."""
        body = " ".join(passage.text for passage in passages_of_commit(work.commit.body or ""))
        for quote in chain(self._in_conversations(work), self._in_notes(work)):
            text = quote.reason.text
            if not work.may_have_settled(text) and (not body or adds_a_cause(text, body)):
                yield quote

    def _in_conversations(self, work: _Work) -> Iterator[Quote]:
        """Quote the conversations that wrote the most, each for the first of its edits that has a reason."""
        for item in own_conversations(self._store, work.commit)[:_CONVERSATIONS_A_COMMIT]:
            for subject in islice(self._subjects_of(item, work), _EDITS_TRIED):
                reasons, instead = self._fit_reasons(subject, work)
                for reason in self._leaving(item.conversation, reasons, work, instead):
                    is_earlier = (reason.message_number or 0) < subject.message_number
                    yield Quote(reason=reason, is_earlier=is_earlier)
                if reasons or instead:  # even if none left: no other may go in a dropped one's stead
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

    def _fit_reasons(self, subject: Subject, work: _Work) -> tuple[list[Reason], list[Reason]]:
        """List the reasons that could be read under this commit, and those that a model passed over."""
        turn, reasons, _ = explain(self._store, subject, most=MOST_PASSAGES)
        if turn is None or turn.undone:
            return [], []
        start = turn.prompt_number or 0

        def is_fit(reason: Reason) -> bool:
            if reason.speaker == "thinking" or not (is_likely_enough(reason) and tells_why_alone(reason)):
                return False
            return is_about(work.commit.message, reason, is_of_its_turn=(reason.message_number or 0) >= start)

        return list(filter(is_fit, reasons)), list(filter(is_fit, passed_over(self._store, subject)))

    def _leaving(
        self, row: ConversationRow, reasons: Sequence[Reason], work: _Work, instead: Sequence[Reason] = ()
    ) -> Iterator[Reason]:
        """Give the best that may leave, cut to what stands alone. The rule sees each of them uncut."""
        is_shared = bool(row.shared_by)
        for reason in self._publish(
            row.conversation_id, reasons, work.commit.commit_hash, is_shared=is_shared, instead=instead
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
        sizes = {
            path: len({*lines.added.distinctive, *lines.removed.distinctive})
            * (_WEIGHT_OF_SUPPORT if _IS_SUPPORT.search(path) else 1)
            for path, lines in diffs[commit.commit_hash].items()
        }
        works.append(_Work(commit, sizes, len(added), replaced, is_followed_up))
        added_later |= added - removed_later
        removed_later |= removed - added_later
        changed_later.update(commit.changed_files)
    return works[::-1]
