"""Telling what was tried in a file and is not there now, and why if anyone said."""

import math
import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from cursor_chat_history.linker.git.blame import committed_lines
from cursor_chat_history.linker.git.checkouts import Located
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.log import last_to_add_or_remove, lines_found_under
from cursor_chat_history.linker.linking.evidence import CLOCK_SLACK_MS
from cursor_chat_history.linker.reasons.explain import explain
from cursor_chat_history.linker.reasons.phrases import gives_up, words_of_giving_up, worth_of
from cursor_chat_history.linker.reasons.subject import subject_of_edit
from cursor_chat_history.linker.reasons.turns import read_turn, said_later
from cursor_chat_history.linker.stored_repositories import commits_changing
from cursor_chat_history.linker.why.attempts import AbandonedAttempt, attempts_in
from cursor_chat_history.linker.why.commit_lookup import described_commits
from cursor_chat_history.linker.why.fate import ConversationFates
from cursor_chat_history.linker.why.lines import file_conversation
from cursor_chat_history.linker.why.origins import latest_edits
from cursor_chat_history.linker.why.results import Abandoned
from cursor_chat_history.store import Reason, Store
from cursor_chat_history.store.dates import from_ms
from cursor_chat_history.store.query import Scope
from cursor_chat_history.store.read.edits import FileAction
from cursor_chat_history.store.read.files import FileMatch, Involvement
from cursor_chat_history.store.read.filters import ids_in_scope
from cursor_chat_history.store.words import shortened

_EDITS_TRIED = 2000
_LINES_SOUGHT = 3
_CODE_SHOWN = 100
_MESSAGE_SHOWN = 300
_WEIGHT_OF_GIVING_UP = 2
"""Being given up in words counts as much as four times the lost code."""


class _WeighedAttempt(NamedTuple):
    attempt: AbandonedAttempt
    weight: float
    was_redone_at_once: bool
    """The same turn replaced it, as when an agent mends its own slip."""


@dataclass
class AbandonedWork:
    """Picks the attempts in one file that are worth telling of, and finds the words for each."""

    store: Store
    match: FileMatch
    located: Located
    fates: ConversationFates
    scope: Scope | None
    keywords: Sequence[str]

    def find(self, text_now: str, limit: int) -> list[Abandoned]:
        """List the weightiest attempts, with one from each conversation before any has a second."""
        attempts = attempts_in(self._edits(), text_now)
        if self.keywords:
            attempts = list(filter(self._may_have_keyword, attempts))
        likeliest = _round_robin(sorted(map(self._weighed, attempts), key=lambda weighed: -weighed.weight))
        return list(islice(self._explained(self._without_moved(likeliest[: limit * 3])), limit))

    def _edits(self) -> list[FileAction]:
        own_files = [key for key, is_direct in self.match.files.items() if is_direct]
        edits = latest_edits(self.store, own_files, limit=_EDITS_TRIED)[::-1]
        if self.scope is None:
            return edits
        inside = ids_in_scope(self.store, self.scope, {edit.conversation_id for edit in edits})
        return [edit for edit in edits if edit.conversation_id in inside]

    def _may_have_keyword(self, attempt: AbandonedAttempt) -> bool:
        edits = filter(None, (attempt.main_edit, attempt.remover))
        return self._has_keyword(*attempt.lines.values(), *(self._prompt_of(edit)[1] for edit in edits))

    def _has_keyword(self, *texts: str) -> bool:
        whole = "\n".join(texts).casefold()
        return any(keyword.casefold() in whole for keyword in self.keywords)

    def _prompt_of(self, edit: FileAction) -> tuple[int | None, str]:
        """Give the number and the text of the prompt that led to an edit."""
        turn = read_turn(self.store, edit.conversation_key, edit.message_number or 0)
        return (turn.prompt_number, turn.whole_prompt) if turn else (None, "")

    def _weighed(self, attempt: AbandonedAttempt) -> _WeighedAttempt:
        weight = math.log2(1 + len(attempt.lost_words))
        if attempt.remover is None:
            return _WeighedAttempt(attempt, weight, was_redone_at_once=False)
        number, prompt = self._prompt_of(attempt.remover)
        is_own = attempt.remover.conversation_key == attempt.main_edit.conversation_key
        if is_own and number == self._prompt_of(attempt.main_edit)[0]:
            return _WeighedAttempt(attempt, weight - _WEIGHT_OF_GIVING_UP, was_redone_at_once=True)
        return _WeighedAttempt(
            attempt, weight + _WEIGHT_OF_GIVING_UP * gives_up(prompt), was_redone_at_once=False
        )

    def _without_moved(self, candidates: list[_WeighedAttempt]) -> Iterator[_WeighedAttempt]:
        """Leave out code that went to a file nearby, since that was not given up."""
        sought = [weighed.attempt.key_lines(_LINES_SOUGHT) for weighed in candidates]
        if not sought:
            return
        around = posixpath.dirname(posixpath.dirname(self.located.path))
        found = lines_found_under(self._git, around, [line for lines in sought for line in lines])
        for weighed, lines in zip(candidates, sought, strict=True):
            if len(found.intersection(lines)) * 2 < len(lines):
                yield weighed

    def _explained(self, candidates: Iterator[_WeighedAttempt]) -> Iterator[Abandoned]:
        """Describe each attempt, other than an agent's own slips and those that would repeat a quote."""
        seen: set[object] = set()
        for attempt, _, was_redone_at_once in candidates:
            why, said_by = self._why(attempt)
            if was_redone_at_once and not (why and gives_up(why.text)):
                continue
            edit = attempt.main_edit
            reasons = explain(
                self.store, subject_of_edit(self.store, edit, list(attempt.lines.values()))
            ).reasons
            others = [reason for reason in reasons if not (why and reason.passage == why.passage)]
            tried = max(others, key=_rank_as_aim, default=None)
            quotes = (edit.conversation_id, tried and tried.text), (said_by, why and why.text)
            if any(text and (name, text) in seen for name, text in quotes):
                continue
            seen.update(quotes)
            with suppress(GitError):
                abandoned = self._described(attempt, tried, why, said_by)
                if abandoned.fate != "uncommitted":  # it is still going on, in another worktree
                    yield abandoned

    def _why(self, attempt: AbandonedAttempt) -> tuple[Reason | None, str | None]:
        """Give the words with which it was taken out or given up, and their conversation."""
        last = attempt.edits[-1]
        lines = list(attempt.lines.values())
        remover = attempt.remover
        if remover is None:
            later = said_later(self.store, last.conversation_key, last.message_number or 0, turns=1)
            return words_of_giving_up(later, "\n".join(lines)), last.conversation_id
        reasons = explain(self.store, subject_of_edit(self.store, remover, lines)).reasons
        if remover.conversation_key == last.conversation_key:  # what led to it cannot be why it went
            reasons = [
                reason for reason in reasons if (reason.message_number or 0) > (last.message_number or 0)
            ]
        telling = (reason for reason in reasons if gives_up(reason.text) or worth_of(reason) > 1)
        asking = (reason for reason in reasons[:1] if reason.speaker in ("user", "plan"))
        return next(telling, None) or next(asking, None), remover.conversation_id

    def _described(
        self, attempt: AbandonedAttempt, tried: Reason | None, why: Reason | None, said_by: str | None
    ) -> Abandoned:
        edit = attempt.main_edit
        code = attempt.key_lines(1)[0]
        commit_hash = last_to_add_or_remove(self._git, self._commits_since(edit), self.match.paths, code)
        return Abandoned(
            conversation_id=edit.conversation_id,
            title=file_conversation(self.store, Involvement(edit.conversation_id)).conversation.title,
            time=from_ms(edit.time),
            fate="replaced" if commit_hash else self.fates.of_abandoned(attempt, self.match),
            code=shortened(attempt.opening_line, _CODE_SHOWN),
            tried=tried,
            why=why,
            why_in=said_by if why and said_by != edit.conversation_id else None,
            removed_by=self._removal(commit_hash, code) if commit_hash and not why else None,
        )

    def _commits_since(self, edit: FileAction) -> list[str]:
        """List the commits in this checkout that changed the file since an edit, the newest first.

        The store knows them. Git would go through the whole history to find them.
        """
        changes = commits_changing(self.store, list(self.match.paths), edit.time - CLOCK_SLACK_MS)
        hashes = [
            change.commit_hash for change in changes if change.repository_key == self.match.repository_key
        ]
        here = self.fates.in_history(hashes)
        return [commit_hash for commit_hash in dict.fromkeys(reversed(hashes)) if commit_hash in here]

    def _removal(self, commit_hash: str, code: str) -> str | None:
        """Describe the commit that took a line out, by its short hash and its message.

        None if the commit added the line. Then a merge took it out, or it has gone only from the disk.
        """
        versions = (committed_lines(self._git, commit_hash, path) for path in self.match.paths)
        if any(code in line for lines in versions for line in lines):
            return None
        commit = described_commits(self.store, self.located.checkout, [commit_hash])[commit_hash].commit
        return shortened(f"{commit_hash[:7]} {commit.message} {commit.body or ''}", _MESSAGE_SHOWN)

    @property
    def _git(self) -> Git:
        return Git.of(self.located.checkout)


def _rank_as_aim(reason: Reason) -> tuple[bool, bool]:
    """Rank a reason by how well it tells what an attempt was for."""
    return worth_of(reason) > 0, reason.speaker != "thinking"


def _round_robin(ranked: list[_WeighedAttempt]) -> list[_WeighedAttempt]:
    """Put each conversation's best attempt before any conversation's second."""
    seen: Counter[int] = Counter()

    def round_of(weighed: _WeighedAttempt) -> int:
        seen[weighed.attempt.main_edit.conversation_key] += 1
        return seen[weighed.attempt.main_edit.conversation_key]

    return sorted(ranked, key=round_of)
