"""Summing a branch up for a pull request: its main commits with their reasons, and what was dropped.

It is a record, so no commit is left out. But work that a later commit replaced gets no reasons.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import TypeAlias

from cursor_chat_history.linker.file_kinds import weight_of
from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.diff import read_diffs
from cursor_chat_history.linker.git.log import RangeCommit
from cursor_chat_history.linker.linking.queries import lines_of_commit
from cursor_chat_history.linker.reasons.choices import stored_choice
from cursor_chat_history.linker.reasons.explain import MOST_PASSAGES, explain
from cursor_chat_history.linker.reasons.passed_over import passed_over
from cursor_chat_history.linker.reasons.quotes import sentences_of
from cursor_chat_history.linker.reasons.subject import CommitMessage, Subject
from cursor_chat_history.linker.teammates import quotes_of
from cursor_chat_history.linker.why.branch_commits import Work, largest_of, main_works, works_of
from cursor_chat_history.linker.why.commit_bodies import parts_of
from cursor_chat_history.linker.why.commit_lookup import described_commits
from cursor_chat_history.linker.why.commits import own_conversations, shared_writers, subject_of_part
from cursor_chat_history.linker.why.dropped import dropped_attempts, reverts_among
from cursor_chat_history.linker.why.readable_quotes import (
    Publish,
    best_first,
    may_state_a_fault,
    may_tell_why,
    standing_alone,
)
from cursor_chat_history.linker.why.results import BodyPart, BranchSummary, CommitSummary, Quote
from cursor_chat_history.linker.why.teammates import by_conversation
from cursor_chat_history.store import LinkedConversation, Reason, Store

_ROOM = 1600
"""The characters that the main commits' bodies share, each by its size."""
_LEAST_ROOM = 250
_MOST_EXPLAINED = 6
_MOST_FILES = 3
_LEAST_WRITTEN = 0.3
"""The share of a commit's lines below which a conversation only touched it up, and cannot speak for it."""

_Choose: TypeAlias = Callable[[Iterable[Reason]], list[Reason]]


def summarize_branch(
    store: Store, checkout: Checkout, commits: Sequence[RangeCommit], publish: Publish
) -> BranchSummary:
    """Sum up some commits, which come oldest first. Only what `publish` lets through is quoted."""
    hashes = [commit.hash for commit in commits if not commit.is_merge]
    described = described_commits(store, checkout, hashes)
    rows = [described[commit_hash].commit for commit_hash in hashes]
    reverts, undone = reverts_among(rows)
    kept = [row for row in rows if row.commit_hash not in undone]
    summary = BranchSummary(dropped=reverts)
    if not kept:
        summary.others = rows
        return summary
    attempts, summary.subjects = dropped_attempts(store, checkout, kept, commits[-1].hash, publish)
    summary.dropped += attempts

    works = works_of(kept, read_diffs(Git.of(checkout), [row.commit_hash for row in kept]))
    main = main_works(works) or [max(works, key=lambda work: work.size)]
    finder = _QuoteFinder(store, checkout, publish, said=[work.reason for work in summary.dropped])
    summary.commits = _summaries_of(main, finder)
    summary.subjects += finder.subjects
    others = undone | {work.commit.commit_hash for work in works if work not in main}
    summary.others = [row for row in rows if row.commit_hash in others]
    first = summary.commits[0]
    if len(works) == 1 and not (first.body or first.quote):
        first.files = _files_to_name(works[0])
    return summary


def _summaries_of(main: Sequence[Work], finder: "_QuoteFinder") -> list[CommitSummary]:
    """Describe the main commits, and explain the largest of those whose reasons still hold."""
    summaries = {work: CommitSummary(commit=work.commit) for work in main}
    for work, summary in summaries.items():
        revisions = (later.commit.commit_hash for later in work.revisions if later in main)
        summary.revised_in = next(revisions, None)

    current = [work for work in main if not (work.is_superseded(main) or "[bot]" in work.commit.author)]
    explained = largest_of(current, _MOST_EXPLAINED)
    total = sum(work.size + 1 for work in explained)
    for work in explained:
        body_in = partial(parts_of, work.commit.body or "", is_outdated=work.is_outdated)
        summaries[work].body = body_in(max(_LEAST_ROOM, _ROOM * (work.size + 1) / total))
        whole = body_in(math.inf)
        if not any(map(may_tell_why, _texts_of(whole))):
            summaries[work].quote = finder.best(work, has_body=bool(whole))
    return list(summaries.values())


def _files_to_name(work: Work) -> list[str]:
    """List a commit's files if they are few. Of many, the largest, and only if its subject says nothing."""
    paths = sorted(work.commit.changed_files, key=lambda path: -work.size_in({path}))
    return [] if work.topic and len(paths) > _MOST_FILES else paths[:_MOST_FILES]


def _texts_of(body: Sequence[BodyPart]) -> list[str]:
    return [part if isinstance(part, str) else " ".join(part) for part in body]


class _QuoteFinder:
    """Finds the publishable reason for a commit, in its conversations and in shared notes."""

    def __init__(self, store: Store, checkout: Checkout, publish: Publish, said: Sequence[str]) -> None:
        self._store = store
        self._publish = publish
        self._shared = shared_writers(store, checkout)
        self._said = {sentence for text in said for sentence in sentences_of(text)}
        self.subjects: list[Subject] = []

    def best(self, work: Work, *, has_body: bool) -> Quote | None:
        """Give a commit's best quote that the text does not have yet."""
        choose = partial(best_first, topic=work.topic, has_body=has_body)
        for quote in chain(self._in_conversation(work, choose), self._in_notes(work, choose)):
            # The rule has seen it uncut.
            text = standing_alone(quote.reason.text)
            if text and not work.is_outdated(text) and self._said.isdisjoint(sentences_of(text)):
                self._said.update(sentences_of(text))
                quote.reason = quote.reason.model_copy(update={"text": text})
                return quote
        return None

    def _in_conversation(self, work: Work, choose: _Choose) -> Iterator[Quote]:
        """Quote the conversation that wrote the most of a commit, if it can speak for it."""
        items = own_conversations(self._store, work.commit)
        item = max(items, key=lambda item: item.link.evidence.matched_lines, default=None)
        if item is None or _only_touched_up(item.link.evidence.matched_lines, work):
            return
        subject = self._subject_of(item, work)
        if subject is None:
            return
        self.subjects.append(subject)
        is_chosen = stored_choice(self._store, subject) is not None
        turn, reasons, related = explain(self._store, subject, most=MOST_PASSAGES, with_related=not is_chosen)
        if turn is None or turn.undone:
            return
        offered = choose([*reasons, *related])
        instead = choose(passed_over(self._store, subject))
        name = item.conversation.conversation_id
        for reason in self._publish(name, offered, work.commit.commit_hash, instead=instead):
            yield Quote(reason=reason, is_earlier=(reason.message_number or 0) < subject.message_number)

    def _subject_of(self, item: LinkedConversation, work: Work) -> Subject | None:
        """Make the subject for a conversation's first edit of a commit's code.

        What led to that is why the work was begun. Later edits follow talk of tests, and of its own slips.
        """
        written = lines_of_commit(self._store, work.commit.commit_hash)
        own = [lines for lines in written if lines.conversation_id == item.conversation.conversation_id]
        first = min(own, key=lambda lines: (-weight_of(lines.path), lines.message_number), default=None)
        return subject_of_part(self._store, item, CommitMessage.of(work.commit), first)

    def _in_notes(self, work: Work, choose: _Choose) -> Iterator[Quote]:
        """Quote the teammate's conversation that wrote the most of a commit, likewise for its first edit."""
        commit = work.commit
        found = self._shared.in_commit(commit.commit_hash, commit.changed_files) if self._shared else []
        for group in by_conversation(found)[:1]:
            if _only_touched_up(sum(len(lines.checksums) for lines in group), work):
                return
            part = min((lines.part for lines in group), key=lambda part: (-weight_of(part.path), part.time))
            offered = choose(quotes_of(self._store, part))
            for reason in self._publish(part.conversation_id, offered, commit.commit_hash, is_shared=True):
                # A note does not say which side of the edit a quote is from.
                is_earlier = reason.speaker != "assistant" or may_state_a_fault(reason.text)
                yield Quote(reason=reason, shared_by=part.shared_by, is_earlier=is_earlier)


def _only_touched_up(written: int, work: Work) -> bool:
    """Tell whether so many lines are too few to speak for a commit. With none, there is other evidence."""
    return 0 < written < _LEAST_WRITTEN * len(work.added)
