"""Summing a range of commits up for a pull request: what it is for, its other changes, and what was dropped.

It tells of the branch as its last commit has it. So work that a later commit replaced gets no reasons.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.diff import read_diffs
from cursor_chat_history.linker.git.log import RangeCommit
from cursor_chat_history.linker.linking.queries import lines_of_commit
from cursor_chat_history.linker.reasons.choices import stored_choice
from cursor_chat_history.linker.reasons.explain import MOST_PASSAGES, explain
from cursor_chat_history.linker.reasons.passed_over import passed_over
from cursor_chat_history.linker.reasons.subject import CommitMessage, Subject
from cursor_chat_history.linker.teammates import quotes_of
from cursor_chat_history.linker.why.branch_commits import (
    Work,
    is_document,
    is_test,
    lead_of,
    weight_of,
    works_of,
)
from cursor_chat_history.linker.why.commit_bodies import gist_of, parts_of
from cursor_chat_history.linker.why.commit_lookup import described_commits
from cursor_chat_history.linker.why.commits import own_conversations, shared_writers, subject_of_part
from cursor_chat_history.linker.why.dropped import dropped_attempts, reverts_among
from cursor_chat_history.linker.why.readable_quotes import (
    Need,
    Publish,
    best_first,
    leaves_open,
    may_state_a_fault,
    repeats,
    standing_alone,
    tells_why,
)
from cursor_chat_history.linker.why.results import BodyPart, BranchSummary, CommitSummary, Quote
from cursor_chat_history.linker.why.teammates import by_conversation
from cursor_chat_history.store import LinkedConversation, Store

_MOST_TOLD = 10
_MOST_EXPLAINED = 6
_MOST_FILES = 3
_SHARE_OF_A_MAIN_ONE = 0.4
_LEAST_WRITTEN = 0.3
"""The share of a commit's lines below which a conversation only touched it up, and cannot speak for it."""


def summarize_branch(
    store: Store, checkout: Checkout, commits: Sequence[RangeCommit], publish: Publish
) -> BranchSummary:
    """Sum up some commits, which come oldest first. Only what `publish` lets through is quoted."""
    hashes = [commit.hash for commit in commits if not commit.is_merge]
    described = described_commits(store, checkout, hashes)
    rows = [described[commit_hash].commit for commit_hash in hashes]
    reverts, undone = reverts_among(rows)
    rows = [row for row in rows if row.commit_hash not in undone]
    summary = BranchSummary(dropped=reverts)
    if not rows:
        return summary
    attempts, summary.subjects = dropped_attempts(store, checkout, rows, commits[-1].hash, publish)
    summary.dropped += attempts

    works = works_of(rows, read_diffs(Git.of(checkout), [row.commit_hash for row in rows]))
    own = [work for work in works if not (work.is_upkeep or work.is_undone)] or works
    lead = lead_of(own)
    others = [work for work in own if work is not lead and work.topic]
    told = [lead, *sorted(others, key=lambda work: -work.size)][:_MOST_TOLD]
    summary.has_main = lead.size >= _SHARE_OF_A_MAIN_ONE * sum(work.size for work in told)
    items = {work: CommitSummary(commit=work.commit) for work in told}
    explained = [work for work in told if work.still_holds and "[bot]" not in work.commit.author]
    del explained[_MOST_EXPLAINED:]
    for work in explained:
        items[work].body = _body_of(work, is_main=work is lead and summary.has_main)

    finder = _QuoteFinder(store, checkout, publish)
    said = [work.reason for work in summary.dropped] + [_as_text(item.body) for item in items.values()]
    for work in explained:
        body = _as_text(items[work].body)
        if not body or (work is lead and not tells_why(body)):
            need: Need = "request" if body else "account" if work is lead else "cause"
            quote = items[work].quote = finder.best(work, need, said)
            said += [quote.reason.text] if quote else []
    summary.subjects += finder.subjects

    summary.commits = [items[work] for work in (lead, *others) if work in items]
    summary.untold = len(others) + 1 - len(told)
    summary.files = _main_files(own)
    paths = {path for work in works for path in work.lines}
    if any(work.has_code for work in works):
        summary.has_tests = "test" not in lead.topic and any(map(is_test, paths))
        summary.has_documents = any(map(is_document, paths))
    return summary


def _body_of(work: Work, *, is_main: bool) -> list[BodyPart]:
    return (parts_of if is_main else gist_of)(work.commit.body or "", partial(_holds, work))


def _holds(work: Work, text: str) -> bool:
    """Tell whether some words about a commit are still true. What they leave open may have been seen to."""
    return not (work.is_outdated(text) or (work.is_followed_up and leaves_open(text)))


def _as_text(body: Sequence[BodyPart]) -> str:
    return " ".join(part if isinstance(part, str) else " ".join(part) for part in body)


def _main_files(works: Sequence[Work]) -> list[str]:
    """List the few files, other than tests, that hold most of some commits' changes. None if no few do."""
    sizes: Counter[str] = Counter()
    for work in works:
        sizes.update({path: count for path, count in work.lines.items() if not is_test(path)})
    largest = dict(sizes.most_common(_MOST_FILES))
    return list(largest) if sum(largest.values()) * 2 > sizes.total() else []


class _QuoteFinder:
    """Finds the publishable reason for a commit, in its conversations and in shared notes."""

    def __init__(self, store: Store, checkout: Checkout, publish: Publish) -> None:
        self._store = store
        self._publish = publish
        self._shared = shared_writers(store, checkout)
        self.subjects: list[Subject] = []

    def best(self, work: Work, need: Need, said: Sequence[str]) -> Quote | None:
        """Give the best quote that adds to what the text has `said`."""
        for quote in chain(self._in_conversation(work, need), self._in_notes(work, need)):
            # The rule has seen it uncut.
            text = standing_alone(quote.reason.text)
            if text and _holds(work, text) and not any(repeats(text, one) for one in said):
                quote.reason = quote.reason.model_copy(update={"text": text})
                return quote
        return None

    def _in_conversation(self, work: Work, need: Need) -> Iterator[Quote]:
        """Quote the conversation that wrote the most of a commit."""
        items = own_conversations(self._store, work.commit)
        item = max(items, key=lambda item: item.link.evidence.matched_lines, default=None)
        if item is None or 0 < item.link.evidence.matched_lines < _LEAST_WRITTEN * len(work.added):
            return
        subject = self._subject_of(item, work)
        if subject is None:
            return
        self.subjects.append(subject)
        is_chosen = stored_choice(self._store, subject) is not None
        turn, reasons, related = explain(self._store, subject, most=MOST_PASSAGES, with_related=not is_chosen)
        if turn is None or turn.undone:
            return
        offered = best_first([*reasons, *related], work.topic, need)
        instead = best_first(passed_over(self._store, subject), work.topic, need)
        name = item.conversation.conversation_id
        for reason in self._publish(name, offered, work.commit.commit_hash, instead=instead):
            yield Quote(reason=reason, is_earlier=(reason.message_number or 0) < subject.message_number)

    def _subject_of(self, item: LinkedConversation, work: Work) -> Subject | None:
        """Make the subject for a conversation's first edit of a commit's code.

        What led to that is why the work was begun. Later edits follow talk of tests, and of its own slips.
        """
        written = [
            lines
            for lines in lines_of_commit(self._store, work.commit.commit_hash)
            if lines.conversation_id == item.conversation.conversation_id
        ]
        first = sorted(written, key=lambda lines: (-weight_of(lines.path), lines.message_number))[:1]
        return subject_of_part(self._store, item, CommitMessage.of(work.commit), first)

    def _in_notes(self, work: Work, need: Need) -> Iterator[Quote]:
        """Quote the teammate's conversation that wrote the most of a commit, likewise for its first edit."""
        commit = work.commit
        found = self._shared.in_commit(commit.commit_hash, commit.changed_files) if self._shared else []
        for group in by_conversation(found)[:1]:
            if 0 < sum(len(lines.checksums) for lines in group) < _LEAST_WRITTEN * len(work.added):
                return
            part = min((lines.part for lines in group), key=lambda part: (-weight_of(part.path), part.time))
            offered = best_first(quotes_of(self._store, part), work.topic, need)
            for reason in self._publish(part.conversation_id, offered, commit.commit_hash, is_shared=True):
                # A note does not say which side of the edit a quote is from.
                is_earlier = reason.speaker != "assistant" or may_state_a_fault(reason.text)
                yield Quote(reason=reason, shared_by=part.shared_by, is_earlier=is_earlier)
