"""Gathering each commit's case from the store and from git, and recording what is decided."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain

from cursor_chat_history.hooks.git.commands import Git
from cursor_chat_history.hooks.git.diffs import Diff, read_diffs
from cursor_chat_history.hooks.git.history import existing_commits, shallow_commits
from cursor_chat_history.hooks.linking.case import Case, EarlierChange, FileCase
from cursor_chat_history.hooks.linking.commit_evidence import makers
from cursor_chat_history.hooks.linking.decision import Decision, decide
from cursor_chat_history.hooks.linking.score import CLOCK_SLACK_MS, SITTING_MS, WINDOW_MS
from cursor_chat_history.store.database import Store, Transaction
from cursor_chat_history.store.queries import link_evidence
from cursor_chat_history.store.queries.link_evidence import Sitting, StoredCommit, Work
from cursor_chat_history.store.recording import link_backlog
from cursor_chat_history.store.recording.commits import ChangedFile, predecessors
from cursor_chat_history.store.recording.links import replace_links
from cursor_chat_history.store.schema.tables import Repository
from cursor_chat_history.store.text.code_lines import Lines
from cursor_chat_history.store.timeline_marks import may_hold_timeline

_BATCH = 100
_Outline = list[tuple[ChangedFile, list[Work], list[StoredCommit]]]


class Relinker:
    """Works through one repository's commits in order of time, keeping only the diffs that are still near."""

    def __init__(self, store: Store, repository: Repository) -> None:
        self._store, self._repository = store, repository
        self._shallow = shallow_commits(repository.git_dir)
        self._diffs: dict[str, Diff] = {}
        self._nearby: dict[int, StoredCommit] = {}

    def link_queued(self) -> Iterator[tuple[int, int]]:
        """Yields how many commits are done, and of how many."""
        with self._store.reading() as transaction:
            queued = link_backlog.queued_commits(transaction, self._repository.key)
        # A follow-up leans on other commits' links, so commits with weak ones stay queued for a second pass.
        unexplained, done = [], 0
        for keys in _batches(queued):
            decided = self.decide(keys, follow_ups=False)
            weak = [
                c.key for c, decision in decided if all(link.evidence == "files" for link in decision.links)
            ]
            self._record(decided, set(keys).difference(weak))
            unexplained += weak
            yield (done := done + len(keys) - len(weak)), len(queued)
        for keys in _batches(unexplained):
            with self._store.reading() as transaction:
                commits = link_evidence.commits_by_key(transaction, keys)
                following = [commit.key for commit in commits if self._sittings(transaction, commit)]
            self._record(self.decide(following), keys)
            yield (done := done + len(keys)), len(queued)

    def decide(
        self, commit_keys: Collection[int], *, follow_ups: bool = True
    ) -> list[tuple[StoredCommit, Decision]]:
        """A commit that git has since thrown away is left out, so it keeps the links that it has."""
        if not commit_keys:
            return []
        with self._store.reading() as transaction:
            commits = link_evidence.commits_by_key(transaction, commit_keys)
            cases = self._without_files(transaction, commits, follow_ups)
            outlines = self._outlines(transaction, commits)
        wanted = {case.commit.hash for case in cases if case.sittings or makers(case)}
        for commit, outline in outlines.items():
            wanted |= {
                h for _, work, earlier in outline if work for h in (commit, *(a.hash for a in earlier))
            }
        git, near = Git(self._repository.git_dir), {commit.hash for commit in self._nearby.values()}
        self._diffs = {commit: diff for commit, diff in self._diffs.items() if commit in near}
        unread = wanted - self._diffs.keys()
        gone = unread - existing_commits(git, unread) if os.path.isdir(git.folder) else unread
        self._diffs |= read_diffs(git, sorted(unread - self._shallow - gone))
        return [
            (case.commit, decide(replace(case, files=self._files(case.commit, outlines[case.commit.hash]))))
            for case in cases
            if case.commit.hash not in gone
        ]

    def _record(self, decided: list[tuple[StoredCommit, Decision]], done: Collection[int]) -> None:
        with self._store.writing() as transaction:
            for commit, decision in decided:
                replace_links(transaction, self._repository.key, commit.key, commit.hash, decision.links)
            link_backlog.dequeue(transaction, self._repository.key, done)

    def _sittings(self, transaction: Transaction, commit: StoredCommit) -> list[Sitting]:
        return link_evidence.sittings_before(transaction, self._repository.key, commit, SITTING_MS)

    def _without_files(
        self, transaction: Transaction, commits: list[StoredCommit], follow_ups: bool
    ) -> list[Case]:
        lineage = {commit.hash: predecessors(transaction, commit.hash) for commit in commits}
        since, until = _span(commits)
        claims = link_evidence.claims_on(
            transaction, self._repository.key, chain(*lineage.values()), since, until
        )
        return [
            Case(
                commit,
                files=(),
                claims=claims,
                former_hashes=lineage[commit.hash][1:],
                sittings=self._sittings(transaction, commit) if follow_ups else (),
                parents_missing=commit.hash in self._shallow,
            )
            for commit in commits
        ]

    def _outlines(self, transaction: Transaction, commits: list[StoredCommit]) -> dict[str, _Outline]:
        key, (since, until) = self._repository.key, _span(commits)
        paths = {name for commit in commits for file in commit.files for name in _names(file)}
        work = link_evidence.edits_of(transaction, key, paths, since - WINDOW_MS, until + WINDOW_MS)
        work += link_evidence.touches_of(transaction, key, paths, since - WINDOW_MS, until)
        by_path = defaultdict(list)
        for done in work:
            by_path[done.path].append(done)
        began = min((done.time for done in work), default=until) - CLOCK_SLACK_MS
        near = link_evidence.commit_keys_between(transaction, key, began, until)
        unread = link_evidence.commits_by_key(transaction, set(near) - self._nearby.keys())
        known = self._nearby | {commit.key: commit for commit in unread}
        self._nearby = {key: known[key] for key in near}
        by_hash = {commit.hash: commit for commit in self._nearby.values()}
        return {commit.hash: _outline(commit, by_path, by_hash) for commit in commits}

    def _files(self, commit: StoredCommit, outline: _Outline) -> list[FileCase]:
        cases = []
        for file, work, ancestors in outline:
            lines = self._lines(commit, file)
            if may_hold_timeline(file.path):  # only notes that somebody wrote there can be evidence
                work = [done for done in work if done.has_text]
                if not (lines and (lines.added.all or lines.removed.all)):
                    continue
            if lines:
                work = [done.seen_against(lines.added.text, lines.removed.text) for done in work]
            earlier = [
                EarlierChange(ancestor.authored_at, self._lines(ancestor, theirs))
                for ancestor in ancestors
                for theirs in ancestor.files
                if theirs.path in _names(file)
            ]
            cases.append(FileCase(file.path, file.status == "D", lines, work, earlier))
        return cases

    def _lines(self, commit: StoredCommit, file: ChangedFile) -> Lines | None:
        lines = self._diffs.get(commit.hash, {}).get(file.path)
        return Lines("", "") if lines is None and file.status == "R" else lines


def _batches(keys: list[int]) -> Iterator[list[int]]:
    return (keys[start : start + _BATCH] for start in range(0, len(keys), _BATCH))


def _span(commits: list[StoredCommit]) -> tuple[int, int]:
    times = [time for commit in commits for time in (commit.authored_at, commit.committed_at)]
    return min(times) - CLOCK_SLACK_MS, max(times) + CLOCK_SLACK_MS


def _names(file: ChangedFile) -> tuple[str, ...]:
    return (file.path, file.old_path) if file.old_path else (file.path,)


def _outline(commit: StoredCommit, work: dict[str, list[Work]], nearby: dict[str, StoredCommit]) -> _Outline:
    """Each file, with the work on it in the window and the ancestors that have changed it since."""
    since, until = commit.authored_at - WINDOW_MS, commit.committed_at + CLOCK_SLACK_MS
    done = {
        file: [
            w
            for name in _names(file)
            for w in work.get(name, ())
            if since <= w.time <= until + WINDOW_MS * w.undated
        ]
        for file in commit.files
    }
    began = {
        name: min(w.time for w in done[file]) for file in commit.files if done[file] for name in _names(file)
    }
    changed_by: dict[str, list[StoredCommit]] = defaultdict(list)
    pending, seen = list(commit.parents) if began else [], set()
    floor = min(began.values(), default=0) - CLOCK_SLACK_MS
    while pending:
        ancestor = nearby.get(pending.pop())
        if ancestor and ancestor.key not in seen and ancestor.committed_at >= floor:
            seen.add(ancestor.key)
            pending += ancestor.parents
            for file in ancestor.files:
                if file.path in began and began[file.path] <= ancestor.authored_at + CLOCK_SLACK_MS:
                    changed_by[file.path].append(ancestor)
    return [
        (file, done[file], [a for name in _names(file) for a in changed_by[name]]) for file in commit.files
    ]
