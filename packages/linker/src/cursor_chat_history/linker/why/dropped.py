"""What was tried on a branch and is not in its last commit, as far as that may be published.

Of work that was never committed, neither the code nor the words that asked for it are told.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from cursor_chat_history.linker.git.blame import committed_lines
from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.linking.queries import lines_of_commit
from cursor_chat_history.linker.reasons.giving_up import gives_up, only_tidies_away
from cursor_chat_history.linker.reasons.subject import CommitMessage, Subject
from cursor_chat_history.linker.why.abandoned import CODE_SHOWN, is_worth_telling
from cursor_chat_history.linker.why.attempt_reasons import AttemptReasons
from cursor_chat_history.linker.why.attempts import AbandonedAttempt, attempts_in
from cursor_chat_history.linker.why.commit_bodies import opening_of
from cursor_chat_history.linker.why.readable_quotes import Publish, is_readable
from cursor_chat_history.linker.why.removals import Losses
from cursor_chat_history.linker.why.results import DroppedWork, Quote, Removal
from cursor_chat_history.store import CommitRow, Reason, Store
from cursor_chat_history.store.code_lines import as_source
from cursor_chat_history.store.dates import to_ms
from cursor_chat_history.store.read.edits import FileAction, edits_of_conversation
from cursor_chat_history.store.read.links import conversation_links
from cursor_chat_history.store.words import shortened

_MOST_FILES = 30
_MOST_TRIED = 20
_MOST_TOLD = 3
_REVERTS = re.compile(r"^This reverts commit ([0-9a-f]{40,64})\b.*$", re.MULTILINE)


def reverts_among(commits: Sequence[CommitRow]) -> tuple[list[DroppedWork], set[str]]:
    """Tell of the commits that a later one of them reverts, and give the hashes of each such pair."""
    by_hash = {commit.commit_hash: commit for commit in commits}
    dropped = []
    undone: set[str] = set()
    for commit in reversed(commits):  # so that a revert of a revert leaves the first commit standing
        names = [name for name in _REVERTS.findall(commit.body or "") if name in by_hash]
        if len(names) != 1 or not undone.isdisjoint([commit.commit_hash, *names]):
            continue
        reverted = by_hash[names[0]]
        undone |= {commit.commit_hash, reverted.commit_hash}
        if not _REVERTS.search(reverted.body or ""):
            reason = opening_of(_REVERTS.sub("", commit.body or "").strip())
            removal = Removal(commit.commit_hash, commit.message, reason)
            dropped.append(DroppedWork(what=reverted.message, removal=removal))
    return dropped[::-1], undone


def dropped_attempts(
    store: Store, checkout: Checkout, commits: Sequence[CommitRow], tip: str, publish: Publish
) -> tuple[list[DroppedWork], list[Subject]]:
    """Tell of the largest attempts behind these commits that somebody gave a reason for dropping."""
    finder = _BranchAttempts(store, Git.of(checkout), commits, tip, publish)
    told: dict[str, DroppedWork] = {}
    for attempt, text_now in finder.largest():
        with suppress(GitError):
            work = finder.described(attempt, text_now)
            if work:
                told.setdefault(work.removal.commit_hash if work.removal else work.reason, work)
        if len(told) == _MOST_TOLD:
            break
    return list(told.values()), finder.subjects


class _BranchAttempts:
    """The attempts among the edits that led to a branch's commits."""

    def __init__(
        self, store: Store, git: Git, commits: Sequence[CommitRow], tip: str, publish: Publish
    ) -> None:
        self._store = store
        self._git = git
        self._commits = {commit.commit_hash: commit for commit in commits}
        self._paths = {path for commit in commits for path in commit.changed_files}
        self._tip = tip
        self._publish = publish
        self._written: dict[int, dict[int, str]] = defaultdict(dict)
        """The commit that took each message's lines, by the conversation's key and the message's number."""
        for commit_hash in self._commits:
            for lines in lines_of_commit(store, commit_hash):
                self._written[lines.conversation_key][lines.message_number] = commit_hash
        self.subjects: list[Subject] = []

    def largest(self) -> list[tuple[AbandonedAttempt, str]]:
        """List the largest attempts, each with its file's text in the last commit."""
        by_path = defaultdict(list)
        for edit in sorted(self._edits(), key=lambda edit: (edit.time, edit.edit_key)):
            by_path[edit.path].append(edit)
        attempts = []
        for path in sorted(by_path, key=lambda path: -len(by_path[path]))[:_MOST_FILES]:
            text = as_source(path, "\n".join(committed_lines(self._git, self._tip, path)))
            attempts += [(attempt, text) for attempt in attempts_in(by_path[path], text)]
        return sorted(attempts, key=lambda pair: -len(pair[0].lost_words))[:_MOST_TRIED]

    def described(self, attempt: AbandonedAttempt, text_now: str) -> DroppedWork | None:
        """Describe an attempt. None if it lives on, is trivial, or no reason for its going may be given."""
        path = attempt.main_edit.path
        losses = Losses(self._store, self._git, [path], text_now, self._tip)
        loss = losses.of(attempt, list(reversed(self._commits)))
        if loss is None:
            return None
        said = AttemptReasons(self._store, attempt, text_now)
        why = said.why()
        self.subjects += said.subjects
        if not is_worth_telling(attempt, said, why):
            return None
        if why and (loss.line in attempt.outlived_remover or not is_readable(why)):
            why = None
        if not loss.removed_in:
            return (
                self._refused(attempt, why) if why and why.speaker == "user" and gives_up(why.text) else None
            )
        quote = None
        remover = attempt.remover
        if remover and why:
            leaving = self._publish(remover.conversation_id, [why], loss.removed_in)
            quote = Quote(reason=leaving[0]) if leaving else None
        removal = said.removal(CommitMessage.of(self._commits[loss.removed_in]))
        if only_tidies_away(f"{removal.subject} {removal.reason}"):
            return None
        if not (quote or (removal.reason and said.is_named_in(removal))):
            return None
        return DroppedWork(what=shortened(loss.line, CODE_SHOWN), path=path, removal=removal, why=quote)

    def _refused(self, attempt: AbandonedAttempt, why: Reason) -> DroppedWork | None:
        """Tell of work that was never committed by the user's refusal alone.

        In a file that the branch does not have, it may be other work altogether. So that file is not named,
        and the refusal's turn must have written some of the branch.
        """
        edit = attempt.remover or attempt.edits[-1]
        is_on_branch = edit.path in self._paths
        leaving = self._publish(
            edit.conversation_id, [why], self._commit_near(edit), needs_commit=not is_on_branch
        )
        path = edit.path if is_on_branch else None
        return DroppedWork(what=None, path=path, why=Quote(reason=leaving[0])) if leaving else None

    def _edits(self) -> Iterator[FileAction]:
        """Give the edits that the branch's conversations made while they worked on it.

        A conversation may serve other branches before and after. Its edits for those are left out.
        """
        ended_at = max(to_ms(commit.committed_at) for commit in self._commits.values())
        for key, written in self._written.items():
            links = [
                link for link in conversation_links(self._store, key) if link.commit_hash not in self._commits
            ]
            others = [number for link in links for number in link.message_numbers]
            first = max((number for number in others if number < min(written)), default=0) + 1
            next_other = min((number for number in others if number > max(written)), default=math.inf)
            edits = edits_of_conversation(self._store, key)
            repositories = {
                edit.repository_key
                for edit in edits
                if edit.message_number in written and edit.path in self._paths
            }
            for edit in edits:
                number = edit.message_number or 0
                is_before_end = number <= max(written) or (number < next_other and edit.time <= ended_at)
                if number >= first and is_before_end and edit.repository_key in repositories:
                    yield edit

    def _commit_near(self, edit: FileAction) -> str:
        """Give the commit that took the next lines which an edit's conversation wrote, or else its last."""
        written = self._written[edit.conversation_key]
        later = (number for number in written if number >= (edit.message_number or 0))
        return written[min(later, default=max(written))]
