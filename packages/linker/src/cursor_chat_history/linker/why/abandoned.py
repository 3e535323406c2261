"""What was tried in a file and is not there now, and why if anyone said."""

# MERGED linker.questions.abandoned: What was tried in a file and is not there now, and why if anyone said.
# MERGED linker.lines.attempts: The edits of a file whose lines are no longer in it, each with the edit that took them out.

import math
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from cursor_chat_history.linker.git.blame import committed_lines
from cursor_chat_history.linker.git.checkouts import Located
from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.log import last_to_add_or_remove, lines_found_under
from cursor_chat_history.linker.linking.evidence import CLOCK_SLACK_MS
from cursor_chat_history.linker.linking.queries import lines_of_files
from cursor_chat_history.linker.reasons.phrases import gives_up, worth_of
from cursor_chat_history.linker.reasons.rank import explain_edit, words_of_giving_up
from cursor_chat_history.linker.reasons.turns import read_turn, said_later
from cursor_chat_history.linker.why.fate import Fates
from cursor_chat_history.linker.why.lines import file_conversation
from cursor_chat_history.linker.why.results import Abandoned
from cursor_chat_history.linker.why.target import described_commits
from cursor_chat_history.store import Reason, Store
from cursor_chat_history.store.checksums import checksum_of, without_layout
from cursor_chat_history.store.dates import from_ms
from cursor_chat_history.store.marks import has_mark
from cursor_chat_history.store.read.commits import commits_changing
from cursor_chat_history.store.read.edits import FileAction, latest_edits
from cursor_chat_history.store.read.files import FileMatch, Involvement
from cursor_chat_history.store.read.filters import Scope, ids_in_scope
from cursor_chat_history.store.results import Fate
from cursor_chat_history.store.words import shortened

_EDITS_TRIED = 2000
_LINES_SOUGHT = 3
_CODE_SHOWN = 100
_MESSAGE_SHOWN = 300
_GIVEN_UP = 2
"""Being given up in words counts as much as four times the lost code."""

_MOST_LEFT = 0.4
"""Of an edit's lines. Some are always left by chance."""
_LEAST_REMOVED = 0.3
_WORD = re.compile(r"\w+")
_NAME = re.compile(r"[a-z][A-Z]|\w_\w")
_DEBUGS = re.compile(r"debug|console\.log|breakpoint\(", re.IGNORECASE)


@dataclass
class Attempt:
    """Edits of one conversation that went the same way."""

    remover: FileAction | None
    edits: list[FileAction] = field(default_factory=list)
    lines: dict[str, str] = field(default_factory=dict)
    """Those that are gone, as they were written, by the line without its layout."""
    lost_words: set[str] = field(default_factory=set)
    """The names and values in them that the file no longer has. A line that was only touched up has few."""

    @property
    def main_edit(self) -> FileAction:
        return max(self.edits, key=lambda edit: len(edit.lines.added.distinctive & self.lines.keys()))

    @property
    def opening_line(self) -> str:
        """The first that has a lost name from the code, which is mostly where that is defined."""
        names = {word for word in self.lost_words if _NAME.search(word)} or self.lost_words
        return next(text for text in self.lines.values() if not names.isdisjoint(_WORD.findall(text)))

    @property
    def is_for_debugging(self) -> bool:
        return sum(bool(_DEBUGS.search(text)) for text in self.lines.values()) * 2 > len(self.lines)

    def telling_lines(self, count: int) -> list[str]:
        """Pick the lines that have the most of what was lost."""
        texts = (text.strip() for text in self.lines.values())
        return sorted(texts, key=lambda text: -len(self.lost_words.intersection(_WORD.findall(text))))[:count]


class _Weighed(NamedTuple):
    attempt: Attempt
    weight: float
    was_redone_at_once: bool
    """The same turn replaced it, as when an agent mends its own slip."""


@dataclass
class AbandonedWork:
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
        likeliest = _in_turns(sorted(map(self._weighed, attempts), key=lambda weighed: -weighed.weight))
        return list(islice(self._told(self._without_moved(likeliest[: limit * 3])), limit))

    def _edits(self) -> list[FileAction]:
        own_files = [key for key, is_direct in self.match.files.items() if is_direct]
        edits = latest_edits(self.store, own_files, limit=_EDITS_TRIED)[::-1]
        if self.scope is None:
            return edits
        inside = ids_in_scope(self.store, self.scope, {edit.conversation_id for edit in edits})
        return [edit for edit in edits if edit.conversation_id in inside]

    def _may_have_keyword(self, attempt: Attempt) -> bool:
        edits = filter(None, (attempt.main_edit, attempt.remover))
        return self._has_keyword(*attempt.lines.values(), *(self._prompt_of(edit)[1] for edit in edits))

    def _has_keyword(self, *texts: str) -> bool:
        whole = "\n".join(texts).casefold()
        return any(keyword.casefold() in whole for keyword in self.keywords)

    def _prompt_of(self, edit: FileAction) -> tuple[int | None, str]:
        turn = read_turn(self.store, edit.conversation_key, edit.message_number or 0)
        return (turn.prompt_number, turn.whole_prompt) if turn else (None, "")

    def _weighed(self, attempt: Attempt) -> _Weighed:
        weight = math.log2(1 + len(attempt.lost_words))
        if attempt.remover is None:
            return _Weighed(attempt, weight, was_redone_at_once=False)
        number, prompt = self._prompt_of(attempt.remover)
        is_own = attempt.remover.conversation_key == attempt.main_edit.conversation_key
        if is_own and number == self._prompt_of(attempt.main_edit)[0]:
            return _Weighed(attempt, weight - _GIVEN_UP, was_redone_at_once=True)
        return _Weighed(attempt, weight + _GIVEN_UP * gives_up(prompt), was_redone_at_once=False)

    def _without_moved(self, candidates: list[_Weighed]) -> Iterator[_Weighed]:
        """Code that went to a file nearby was not given up."""
        sought = [weighed.attempt.telling_lines(_LINES_SOUGHT) for weighed in candidates]
        if not sought:
            return
        around = posixpath.dirname(posixpath.dirname(self.located.path))
        found = lines_found_under(self._git, around, [line for lines in sought for line in lines])
        for weighed, lines in zip(candidates, sought, strict=True):
            if len(found.intersection(lines)) * 2 < len(lines):
                yield weighed

    def _told(self, candidates: Iterator[_Weighed]) -> Iterator[Abandoned]:
        seen: set[object] = set()
        for attempt, _, was_redone_at_once in candidates:
            why, said_by = self._why(attempt)
            if was_redone_at_once and not (why and gives_up(why.text)):
                continue
            edit = attempt.main_edit
            _, reasons = explain_edit(self.store, edit, list(attempt.lines.values()))
            others = [reason for reason in reasons if not (why and reason.passage == why.passage)]
            tried = max(others, key=_tells_the_aim, default=None)
            quotes = (edit.conversation_id, tried and tried.text), (said_by, why and why.text)
            if any(text and (name, text) in seen for name, text in quotes):
                continue
            seen.update(quotes)
            with suppress(GitError):
                told = self._described(attempt, tried, why, said_by)
                if told.fate != "uncommitted":  # it is still going on, in another worktree
                    yield told

    def _why(self, attempt: Attempt) -> tuple[Reason | None, str | None]:
        """Give the words with which it was taken out or given up, and their conversation."""
        last = attempt.edits[-1]
        lines = list(attempt.lines.values())
        remover = attempt.remover
        if remover is None:
            later = said_later(self.store, last.conversation_key, last.message_number or 0, turns=1)
            return words_of_giving_up(later, "\n".join(lines)), last.conversation_id
        _, reasons = explain_edit(self.store, remover, lines)
        if remover.conversation_key == last.conversation_key:  # what led to it cannot be why it went
            reasons = [reason for reason in reasons if reason.message_number > (last.message_number or 0)]
        telling = (reason for reason in reasons if gives_up(reason.text) or worth_of(reason) > 1)
        asking = (reason for reason in reasons[:1] if reason.speaker in ("user", "plan"))
        return next(telling, None) or next(asking, None), remover.conversation_id

    def _described(
        self, attempt: Attempt, tried: Reason | None, why: Reason | None, said_by: str | None
    ) -> Abandoned:
        edit = attempt.main_edit
        code = attempt.telling_lines(1)[0]
        commit_hash = last_to_add_or_remove(self._git, self._commits_since(edit), self.match.paths, code)
        return Abandoned(
            conversation_id=edit.conversation_id,
            title=file_conversation(self.store, Involvement(edit.conversation_id)).conversation.title,
            time=from_ms(edit.time),
            fate="replaced" if commit_hash else self._fate_outside_history(attempt),
            code=shortened(attempt.opening_line, _CODE_SHOWN),
            tried=tried,
            why=why,
            why_in=said_by if why and said_by != edit.conversation_id else None,
            removed_by=self._removal(commit_hash, code) if commit_hash and not why else None,
        )

    def _commits_since(self, edit: FileAction) -> list[str]:
        """List those in this checkout that changed the file since then, the newest first.

        The store knows them. Git would go through the whole history to find them.
        """
        changes = commits_changing(self.store, list(self.match.paths), edit.time - CLOCK_SLACK_MS)
        hashes = [
            change.commit_hash for change in changes if change.repository_key == self.match.repository_key
        ]
        here = self.fates.in_history(hashes)
        return [commit_hash for commit_hash in dict.fromkeys(reversed(hashes)) if commit_hash in here]

    def _fate_outside_history(self, attempt: Attempt) -> Fate:
        key = attempt.main_edit.conversation_key
        checksums = set(map(checksum_of, attempt.lines))
        linked = lines_of_files(self.store, self.match.repository_key or 0, list(self.match.paths))
        commits = {
            lines.commit_hash
            for lines in linked
            if lines.conversation_key == key and not checksums.isdisjoint(lines.checksums)
        }
        if commits:
            return "replaced" if self.fates.in_history(commits) else "unmerged"
        if attempt.remover and attempt.remover.conversation_key == key:
            return "discarded"
        whole = self.fates.of(key, {edit.path for edit in attempt.edits})
        if whole == "uncommitted" and not self._is_in_other_worktree(attempt):
            return "discarded"
        return whole if whole in ("unmerged", "uncommitted") else "discarded"

    def _is_in_other_worktree(self, attempt: Attempt) -> bool:
        return not attempt.main_edit.location.startswith(
            f"{self.located.checkout.top}/{attempt.main_edit.path}"
        )

    def _removal(self, commit_hash: str, code: str) -> str | None:
        """None if the commit added the line. A merge took it out, or it has gone only from the disk."""
        versions = (committed_lines(self._git, commit_hash, path) for path in self.match.paths)
        if any(code in line for lines in versions for line in lines):
            return None
        commit = described_commits(self.store, self.located.checkout, [commit_hash])[commit_hash].commit
        return shortened(f"{commit_hash[:7]} {commit.message} {commit.body or ''}", _MESSAGE_SHOWN)

    @property
    def _git(self) -> Git:
        return Git.of(self.located.checkout)


def _tells_the_aim(reason: Reason) -> tuple[bool, bool]:
    return worth_of(reason) > 0, reason.speaker != "thinking"


def _in_turns(ranked: list[_Weighed]) -> list[_Weighed]:
    seen: Counter[int] = Counter()

    def round_of(weighed: _Weighed) -> int:
        seen[weighed.attempt.main_edit.conversation_key] += 1
        return seen[weighed.attempt.main_edit.conversation_key]

    return sorted(ranked, key=round_of)


def attempts_in(edits: Sequence[FileAction], text_now: str) -> list[Attempt]:
    """The edits come in order of time."""
    joined = "".join(without_layout(text_now))  # a line may have been rewrapped
    words_now = set(_WORD.findall(text_now))
    removers = _removers_by_line(edits)
    attempts: dict[tuple[int, FileAction | None], Attempt] = {}
    for index, edit in enumerate(edits):
        written = _lines_as_written(edit)
        gone = {line: text for line, text in written.items() if line not in joined}
        if not gone or len(written) - len(gone) > _MOST_LEFT * len(written):
            continue
        later = Counter(
            next((other for other in removers[line] if other > index), None)
            for line in gone
            if line in removers
        )
        del later[None]
        chief = max(later, key=later.__getitem__, default=None)
        remover = edits[chief] if chief is not None and later[chief] >= _LEAST_REMOVED * len(gone) else None
        attempt = attempts.setdefault((edit.conversation_key, remover), Attempt(remover))
        attempt.edits.append(edit)
        attempt.lines |= gone
        attempt.lost_words |= set(_WORD.findall("\n".join(gone.values()))) - words_now
    return [attempt for attempt in attempts.values() if attempt.lost_words and not attempt.is_for_debugging]


def _lines_as_written(edit: FileAction) -> dict[str, str]:
    """Whether a redacted line is still there cannot be told."""
    side = edit.lines.added
    pairs = zip(without_layout(side.text), side.text.split("\n"), strict=True)
    return {line: text for line, text in pairs if line in side.distinctive and not has_mark(text)}


def _removers_by_line(edits: Sequence[FileAction]) -> dict[str, list[int]]:
    """Give the places of the edits that removed each line. Writing a file anew removes all that it lacks."""
    removers = defaultdict(list)
    standing: set[str] = set()
    for index, edit in enumerate(edits):
        removed = edit.lines.removed.all
        if edit.kind != "update" and not removed:
            removed = frozenset(standing - edit.lines.added.all)
        for line in removed:
            removers[line].append(index)
        standing -= removed
        standing |= edit.lines.added.distinctive
    return removers
