"""Gathering each commit's case from the store and from git, and recording what is decided."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

from cursor_chat_history.hooks.git.commands import Git
from cursor_chat_history.hooks.git.diffs import Diff, read_diffs
from cursor_chat_history.hooks.git.history import missing_commits, shallow_commits
from cursor_chat_history.hooks.linking.case import Case, EarlierChange, FileCase
from cursor_chat_history.hooks.linking.commit_evidence import makers
from cursor_chat_history.hooks.linking.decision import Decision, decide
from cursor_chat_history.hooks.linking.score import CLOCK_SLACK_MS, WINDOW_MS
from cursor_chat_history.store.database import Store
from cursor_chat_history.store.queries import link_evidence
from cursor_chat_history.store.queries.link_evidence import StoredCommit, Work
from cursor_chat_history.store.recording import link_backlog
from cursor_chat_history.store.recording.commits import ChangedFile, predecessors
from cursor_chat_history.store.recording.links import replace_links
from cursor_chat_history.store.schema.tables import Repository
from cursor_chat_history.store.text.code_lines import Lines
from cursor_chat_history.store.timeline_marks import may_hold_timeline

_BATCH = 100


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
        for start in range(0, len(queued), _BATCH):
            keys = queued[start : start + _BATCH]
            decided = self.decide(keys)
            with self._store.writing() as transaction:
                for commit, decision in decided:
                    replace_links(transaction, self._repository.key, commit.key, commit.hash, decision.links)
                link_backlog.dequeue(transaction, self._repository.key, keys)
            yield start + len(keys), len(queued)

    def decide(self, commit_keys: Sequence[int]) -> list[tuple[StoredCommit, Decision]]:
        """A commit that git has since thrown away is left out, so it keeps the links that it has."""
        key = self._repository.key
        with self._store.reading() as transaction:
            commits = link_evidence.commits_by_key(transaction, commit_keys)
            since = min(commit.authored_at for commit in commits) - WINDOW_MS
            until = max(commit.committed_at for commit in commits) + CLOCK_SLACK_MS
            paths = {name for commit in commits for file in commit.files for name in _names(file)}
            work = link_evidence.edits_of(transaction, key, paths, since, until + WINDOW_MS)
            work += link_evidence.touches_of(transaction, key, paths, since, until)
            former = {commit.hash: predecessors(transaction, commit.hash) for commit in commits}
            claims = link_evidence.claims_on(
                transaction, key, chain(*former.values()), since + WINDOW_MS - CLOCK_SLACK_MS, until
            )
            nearby = (
                link_evidence.commit_keys_between(transaction, key, min(w.time for w in work), until)
                if work
                else []
            )
            unread = link_evidence.commits_by_key(transaction, set(nearby) - self._nearby.keys())
        known = self._nearby | {commit.key: commit for commit in unread}
        self._nearby = {key: known[key] for key in nearby}
        by_hash = {commit.hash: commit for commit in self._nearby.values()}
        by_path = defaultdict(list)
        for done in work:
            by_path[done.path].append(done)

        outlines = {commit.hash: _outline(commit, by_path, by_hash) for commit in commits}
        wanted = {
            c.hash
            for c in commits
            if any(work for _, work, _ in outlines[c.hash]) or makers(Case(c, (), claims, former[c.hash]))
        }
        wanted |= {a.hash for outline in outlines.values() for *_, earlier in outline for a in earlier}
        git = Git(self._repository.git_dir)
        self._diffs = {commit: diff for commit, diff in self._diffs.items() if commit in by_hash}
        self._diffs |= read_diffs(git, sorted(wanted - self._diffs.keys() - self._shallow))
        gone = missing_commits(git, [commit for commit in wanted if not self._diffs.get(commit)])
        return [
            (
                commit,
                decide(
                    Case(
                        commit,
                        self._files(commit, outlines[commit.hash]),
                        claims,
                        former[commit.hash][1:],
                        commit.hash in self._shallow,
                    )
                ),
            )
            for commit in commits
            if commit.hash not in gone
        ]

    def _files(self, commit: StoredCommit, outline: "_Outline") -> list[FileCase]:
        cases = []
        for file, work, ancestors in outline:
            lines = self._lines(commit, file)
            if may_hold_timeline(file.path):  # only notes that somebody wrote there can be evidence
                work = [done for done in work if done.has_text]
                if not (lines and (lines.added.all or lines.removed.all)):
                    continue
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


_Outline = list[tuple[ChangedFile, list[Work], list[StoredCommit]]]


def _names(file: ChangedFile) -> tuple[str, ...]:
    return (file.path, file.old_path) if file.old_path else (file.path,)


def _outline(commit: StoredCommit, work: dict[str, list[Work]], nearby: dict[str, StoredCommit]) -> _Outline:
    """Each file, with the work done on it in the window and the ancestors that changed it since that began."""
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
