"""Summing a range of commits up for a pull request: what it is for, its other changes, and what was dropped.

It tells of the branch as its last commit has it. So work that a later commit replaced gets no reasons.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import chain

from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.diff import read_diffs
from cursor_chat_history.linker.git.log import RangeCommit
from cursor_chat_history.linker.linking.queries import LinkedLines, lines_of_commit
from cursor_chat_history.linker.reasons.choices import stored_choice
from cursor_chat_history.linker.reasons.explain import MOST_PASSAGES, MOST_REASONS, explain
from cursor_chat_history.linker.reasons.passed_over import passed_over
from cursor_chat_history.linker.reasons.subject import CommitMessage, Subject
from cursor_chat_history.linker.reasons.turns import said_until_turn_ends
from cursor_chat_history.linker.teammates import quotes_of
from cursor_chat_history.linker.why.accounts import (
    change_in,
    closing_report,
    is_borne_out,
    opening_request,
    planned_problem,
    wish_in,
)
from cursor_chat_history.linker.why.branch_commits import (
    NAMES_A_NEIGHBOUR,
    Work,
    is_document,
    is_test,
    lead_of,
    weight_of,
    works_of,
)
from cursor_chat_history.linker.why.commit_bodies import gist_of, opening_of, parts_of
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
from cursor_chat_history.linker.why.results import (
    BodyPart,
    BranchSummary,
    CommitSummary,
    DroppedWork,
    Quote,
    Removal,
)
from cursor_chat_history.linker.why.teammates import by_conversation
from cursor_chat_history.store import LinkedConversation, Reason, Store

_MOST_TOLD = 10
_MOST_EXPLAINED = 6
_MOST_FILES = 3
_MOST_REPORTED = 5
_MOST_REPORTED_IN_A_LIST = 2
_SHARE_OF_A_TURN = 0.15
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
    summary.dropped = _with_reverted_parts(summary.dropped, works)
    paths = _paths_in_final_diff(Git.of(checkout), commits, works)
    left = [work for work in works if work.still_holds or not paths.isdisjoint(work.commit.changed_files)]
    own = [work for work in left if not (work.is_upkeep or work.is_undone)] or works
    lead = lead_of(own)
    others = [work for work in own if work is not lead and work.topic]
    told = [lead, *sorted(others, key=lambda work: -work.size)][:_MOST_TOLD]
    summary.has_main = lead.size >= _SHARE_OF_A_MAIN_ONE * sum(work.size for work in told)
    items = {
        work: CommitSummary(commit=work.commit, subject=work.subject or work.commit.message) for work in told
    }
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
        if not body and work.size >= _SHARE_OF_A_MAIN_ONE * lead.size:
            most = _MOST_REPORTED if work is lead and summary.has_main else _MOST_REPORTED_IN_A_LIST
            items[work].report = finder.report(work, said, most)
            said += items[work].report
    if lead in explained and not items[lead].is_explained:
        items[lead].quote = finder.request(lead)
    if summary.has_main and items[lead].is_explained and lead.says_nothing:
        items[lead].subject = ""
    summary.subjects += finder.subjects

    summary.commits = [items[work] for work in (lead, *others) if work in items]
    summary.untold = len(others) + 1 - len(told)
    summary.files = _main_files(own, paths)
    if any(work.has_code for work in works):
        summary.has_tests = "test" not in lead.topic and any(map(is_test, paths))
        summary.has_documents = any(map(is_document, paths))
    return summary


def _paths_in_final_diff(git: Git, commits: Sequence[RangeCommit], works: Sequence[Work]) -> set[str]:
    """Give the paths that the commits changed, without those that are as they were in the end."""
    changed = {path for work in works for path in work.commit.changed_files}
    if len(works) == 1:
        return changed
    hashes = [commit.hash for commit in commits]
    try:
        parents = set(git.text("rev-list", "--no-walk", "--parents", "--stdin", given=hashes).split())
        # If the base was merged in, a host compares with the newest of its commits.
        bases = git.text("merge-base", "--independent", *sorted(parents.difference(hashes))).split()
        return changed.intersection(git.names("diff-tree", "-r", "-z", "--name-only", bases[0], hashes[-1]))
    except GitError:  # the range has no base, as when it begins with the first commit
        return changed


def _with_reverted_parts(dropped: Sequence[DroppedWork], works: Sequence[Work]) -> list[DroppedWork]:
    """Add what a commit reverts in its own words. That says more than one of the lines that it took out."""
    reverted = [
        DroppedWork(
            what=clause,
            removal=Removal(
                later.commit.commit_hash, later.commit.message, opening_of(later.commit.body or "")
            ),
        )
        for work in works
        for clause, later in work.reverted_clauses.items()
    ]
    hashes = {work.removal.commit_hash for work in reverted if work.removal}
    return reverted + [work for work in dropped if not (work.removal and work.removal.commit_hash in hashes)]


def _body_of(work: Work, *, is_main: bool) -> list[BodyPart]:
    return (parts_of if is_main else gist_of)(work.commit.body or "", partial(_holds, work))


def _holds(work: Work, text: str) -> bool:
    """Tell whether some words about a commit are still true. What they leave open may have been seen to."""
    if work.is_outdated(text) or NAMES_A_NEIGHBOUR.search(text):
        return False
    return not (work.is_followed_up and leaves_open(text))


def _as_text(body: Sequence[BodyPart]) -> str:
    return " ".join(part if isinstance(part, str) else " ".join(part) for part in body)


def _main_files(works: Sequence[Work], paths: set[str]) -> list[str]:
    """List the few of these paths that hold most of some commits' changes. None if no few do."""
    sizes: Counter[str] = Counter()
    for work in works:
        for path in filter(paths.__contains__, work.lines):
            if "test" in work.topic or not is_test(path):
                sizes[path] += work.lines[path]
    largest = dict(sizes.most_common(_MOST_FILES))
    return list(largest) if sum(largest.values()) * 2 > sizes.total() else []


class _QuoteFinder:
    """Finds the publishable reason for a commit, in its conversations and in shared notes."""

    def __init__(self, store: Store, checkout: Checkout, publish: Publish) -> None:
        self._store = store
        self._publish = publish
        self._shared = shared_writers(store, checkout)
        self._writer_of = cache(self._find_writer)
        self._ranked: dict[Work, list[Reason]] = {}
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

    def report(self, work: Work, said: Sequence[str], most: int) -> list[str]:
        """Give what the agent said it had changed, in the turns that wrote the most of a commit."""
        item = self._writer_of(work)
        if item is None:
            return []
        told: list[str] = []
        for reason in self._closing_reports(item, work):
            for leaving in self._unless_dropped(item, work, reason):
                text = change_in(leaving.text)
                is_new = not any(repeats(text, one) for one in (*said, *told))
                if text and is_new and _holds(work, text) and is_borne_out(text, work):
                    told.append(text)
            if len(told) == most:
                break
        return told

    def request(self, work: Work) -> Quote | None:
        """Quote the words with which the user asked for a commit's work, though they give no cause."""
        item = self._writer_of(work)
        subject = self._subject_of(item, work) if item else None
        if not (item and subject and subject.conversation_key):
            return None
        said = said_until_turn_ends(self._store, subject.conversation_key, subject.message_number)
        asked = opening_request(said, subject.message_number, work)
        for reason in self._unless_dropped(item, work, asked) if asked else ():
            text = wish_in(reason.text)
            if text and _holds(work, text):
                return Quote(reason=reason.model_copy(update={"text": text}), is_earlier=True)
        return None

    def _closing_reports(self, item: LinkedConversation, work: Work) -> Iterator[Reason]:
        written = self._lines_of(item, work)
        sizes: Counter[int] = Counter()
        for lines in written:
            sizes[lines.message_number] += len(lines.checksums)
        waiting = sorted(sizes)
        while waiting:
            said = said_until_turn_ends(self._store, written[0].conversation_key, waiting[0])
            end = max([waiting[0], *(message.number for message in said)])
            numbers = [number for number in waiting if number <= end]
            waiting = waiting[len(numbers) :]
            size = sum(sizes[number] for number in numbers)
            if size >= _SHARE_OF_A_TURN * sizes.total():
                yield from closing_report(said, numbers[-1], work)

    def _unless_dropped(self, item: LinkedConversation, work: Work, reason: Reason) -> list[Reason]:
        """Publish a passage that the ranker did not offer, unless one that it did offer was dropped.

        This may say the same in other words, and the user has not seen it in a preview.
        """
        publish = partial(
            self._publish, item.conversation.conversation_id, commit_hash=work.commit.commit_hash
        )
        # `instead` is used for a barred reason, and not for a dropped one.
        if all(publish([ranked], instead=[reason]) for ranked in self._ranked.get(work, ())):
            return publish([reason])
        return []

    def _find_writer(self, work: Work) -> LinkedConversation | None:
        """Find the conversation that wrote the most of a commit, if it can speak for it."""
        items = own_conversations(self._store, work.commit)
        item = max(items, key=lambda item: item.link.evidence.matched_lines, default=None)
        if item is None or 0 < item.link.evidence.matched_lines < _LEAST_WRITTEN * len(work.added):
            return None
        return item

    def _lines_of(self, item: LinkedConversation, work: Work) -> list[LinkedLines]:
        written = lines_of_commit(self._store, work.commit.commit_hash)
        return [lines for lines in written if lines.conversation_id == item.conversation.conversation_id]

    def _in_conversation(self, work: Work, need: Need) -> Iterator[Quote]:
        """Quote the conversation that wrote a commit: its plan's problem, or else the ranker's reasons."""
        item = self._writer_of(work)
        subject = self._subject_of(item, work) if item else None
        if item is None or subject is None:
            return
        self.subjects.append(subject)
        is_chosen = stored_choice(self._store, subject) is not None
        turn, reasons, related = explain(self._store, subject, most=MOST_PASSAGES, with_related=not is_chosen)
        if turn is None or turn.undone:
            return
        self._ranked[work] = reasons[:MOST_REASONS]
        if need == "account" and not is_chosen and subject.conversation_key:
            said = said_until_turn_ends(self._store, subject.conversation_key, subject.message_number)
            problem = planned_problem(said, work)
            for reason in self._unless_dropped(item, work, problem) if problem else ():
                yield Quote(reason=reason, is_earlier=True)
        topic = work.terms if work.says_nothing else work.topic
        offered = best_first([*reasons, *related], topic, need)
        instead = best_first(passed_over(self._store, subject), topic, need)
        name = item.conversation.conversation_id
        for reason in self._publish(name, offered, work.commit.commit_hash, instead=instead):
            yield Quote(reason=reason, is_earlier=(reason.message_number or 0) < subject.message_number)

    def _subject_of(self, item: LinkedConversation, work: Work) -> Subject | None:
        """Make the subject for a conversation's first edit of a commit's code.

        What led to that is why the work was begun. Later edits follow talk of tests, and of its own slips.
        """
        written = self._lines_of(item, work)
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
