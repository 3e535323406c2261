"""Telling what was tried in a file and is not there now, and why if anyone said."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from cursor_chat_history.linker.git.checkouts import Located
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.linking.evidence import CLOCK_SLACK_MS
from cursor_chat_history.linker.reasons.giving_up import gives_up
from cursor_chat_history.linker.reasons.passages import terms_of
from cursor_chat_history.linker.reasons.subject import CommitMessage
from cursor_chat_history.linker.reasons.turns import read_turn
from cursor_chat_history.linker.stored_repositories import commits_changing
from cursor_chat_history.linker.tracing.fate import Fates
from cursor_chat_history.linker.tracing.unlinked_lines import latest_edits
from cursor_chat_history.linker.why.attempt_reasons import AttemptReasons
from cursor_chat_history.linker.why.attempts import AbandonedAttempt, attempts_in, is_name
from cursor_chat_history.linker.why.commit_lookup import described_commits
from cursor_chat_history.linker.why.lines import file_conversation
from cursor_chat_history.linker.why.removals import Losses
from cursor_chat_history.linker.why.results import Abandoned
from cursor_chat_history.store import Reason, Store
from cursor_chat_history.store.dates import from_ms
from cursor_chat_history.store.query import Scope
from cursor_chat_history.store.read.edits import FileAction
from cursor_chat_history.store.read.files import FileMatch, Involvement
from cursor_chat_history.store.read.filters import ids_in_scope
from cursor_chat_history.store.words import shortened

CODE_SHOWN = 100

_EDITS_TRIED = 2000
_TRIED_FOR_EACH_TOLD = 4
_WEIGHT_OF_GIVING_UP = 2
"""Being given up in words counts as much as four times the lost code."""


@dataclass
class AbandonedWork:
    """Picks the attempts in one file that are worth telling of, and finds the words for each."""

    store: Store
    match: FileMatch
    located: Located
    fates: Fates
    scope: Scope | None
    keywords: Sequence[str]

    def find(self, text_now: str, limit: int) -> list[Abandoned]:
        """List the weightiest attempts, with one from each conversation before any has a second."""
        attempts = attempts_in(self._edits(), text_now)
        if self.keywords:
            attempts = list(filter(self._may_have_keyword, attempts))
        likeliest = _round_robin(sorted(attempts, key=self._weight, reverse=True))
        return list(islice(self._told(likeliest[: limit * _TRIED_FOR_EACH_TOLD], text_now), limit))

    def _edits(self) -> list[FileAction]:
        own_files = [key for key, is_direct in self.match.files.items() if is_direct]
        edits = latest_edits(self.store, own_files, limit=_EDITS_TRIED)[::-1]
        if self.scope is None:
            return edits
        inside = ids_in_scope(self.store, self.scope, {edit.conversation_id for edit in edits})
        return [edit for edit in edits if edit.conversation_id in inside]

    def _may_have_keyword(self, attempt: AbandonedAttempt) -> bool:
        prompts = map(self._prompt_of, filter(None, (attempt.main_edit, attempt.remover)))
        whole = "\n".join([*attempt.lines.values(), *prompts]).casefold()
        return any(keyword.casefold() in whole for keyword in self.keywords)

    def _prompt_of(self, edit: FileAction) -> str:
        turn = read_turn(self.store, edit.conversation_key, edit.message_number or 0)
        return turn.whole_prompt if turn else ""

    def _weight(self, attempt: AbandonedAttempt) -> float:
        was_given_up = bool(attempt.remover and gives_up(self._prompt_of(attempt.remover)))
        return math.log2(1 + len(attempt.lost_words)) + _WEIGHT_OF_GIVING_UP * was_given_up

    def _told(self, attempts: Sequence[AbandonedAttempt], text_now: str) -> Iterator[Abandoned]:
        """Describe the attempts that are worth it, other than those that would repeat a quote or a commit."""
        paths = list(dict.fromkeys([self.located.path, *self.match.paths]))
        losses = Losses(self.store, Git.of(self.located.checkout), paths, text_now, tip=None)
        seen: set[str] = set()
        for attempt in attempts:
            with suppress(GitError):
                told = self._described(attempt, losses, text_now)
                if told is None:
                    continue
                parts = {told.code, *(reason.text for reason in (told.tried, told.why) if reason)}
                parts.update([told.removal.commit_hash] if told.removal else [])
                if seen.isdisjoint(parts):
                    seen |= parts
                    yield told

    def _described(self, attempt: AbandonedAttempt, losses: Losses, text_now: str) -> Abandoned | None:
        """Describe an attempt. None if it lives on, is trivial, or nothing is known that would explain it."""
        if attempt.is_slight and not attempt.remover:
            return None
        edit = attempt.main_edit
        loss = losses.of(attempt, self._commits_since(edit))
        if loss is None:
            return None
        fate = (
            "replaced"
            if loss.was_committed
            else self.fates.of_lost_lines(attempt.as_one_edit, attempt.was_taken_back)
        )
        if fate not in ("replaced", "unmerged", "discarded"):  # it has moved, or goes on in another worktree
            return None
        if fate == "replaced" and not loss.was_committed:  # git does not bear the link out
            return None
        said = AttemptReasons(self.store, attempt, text_now)
        why = said.why()
        line = loss.line if loss.was_committed else _line_named(attempt, why) or loss.line
        if line in attempt.outlived_remover:
            why = None
        if not is_worth_telling(attempt, said, why):
            return None
        tried = said.tried(line)
        said_by = (attempt.remover or edit).conversation_id
        told = Abandoned(
            conversation_id=edit.conversation_id,
            title=file_conversation(self.store, Involvement(edit.conversation_id)).conversation.title,
            time=from_ms(edit.time),
            fate=fate,
            code=shortened(line, CODE_SHOWN),
            tried=tried if tried and not (why and why.passage == tried.passage) else None,
            why=why,
            why_in=said_by if why and said_by != edit.conversation_id else None,
            subjects=said.subjects,
        )
        if loss.removed_in:
            commits = described_commits(self.store, self.located.checkout, [loss.removed_in])
            told.removal = said.removal(CommitMessage.of(commits[loss.removed_in].commit))
            told.removed_by = f"{loss.removed_in[:7]} {told.removal.subject} {told.removal.reason}".strip()
        return told if _is_explained(told, attempt, said) else None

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


def is_worth_telling(attempt: AbandonedAttempt, said: AttemptReasons, why: Reason | None) -> bool:
    """Tell whether an attempt is more than trivia. Whatever the user refused is."""
    if attempt.is_slight:
        return bool(why and why.speaker == "user" and gives_up(why.text))
    return bool(why and gives_up(why.text)) or not said.was_redone_at_once


def _is_explained(told: Abandoned, attempt: AbandonedAttempt, said: AttemptReasons) -> bool:
    """Tell whether enough is known of an attempt to call it one.

    Code also goes when a commit happens to rewrite it, or when an agent clears its experiments away.
    """
    if told.why:
        return True
    if told.removal:
        return said.is_named_in(told.removal) or (attempt.is_large and not attempt.is_test)
    asked_by = told.tried.speaker if told.tried and not attempt.is_test else None
    return asked_by == "user" or (asked_by == "plan" and attempt.is_large)


def _line_named(attempt: AbandonedAttempt, why: Reason | None) -> str | None:
    """Give the line that has a name from the words with which an attempt was given up, if they have one."""
    said = terms_of(why.text) if why else frozenset()
    names = (word for word in attempt.own_words() if is_name(word) and word.lower() in said)
    return next(map(attempt.line_with, names), None)


def _round_robin(ranked: list[AbandonedAttempt]) -> list[AbandonedAttempt]:
    """Put each conversation's best attempt before any conversation's second."""
    seen: Counter[int] = Counter()

    def round_of(attempt: AbandonedAttempt) -> int:
        seen[attempt.main_edit.conversation_key] += 1
        return seen[attempt.main_edit.conversation_key]

    return sorted(ranked, key=round_of)
