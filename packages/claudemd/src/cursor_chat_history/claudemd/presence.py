"""Whether a checkout has a turn's work: in a commit of its history, or in its files as they are now."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from cursor_chat_history.claudemd import git_files
from cursor_chat_history.store.database import Transaction
from cursor_chat_history.store.queries import timelines
from cursor_chat_history.store.queries.timelines import Activity, FileEdit, LinkedWork
from cursor_chat_history.store.text.code_lines import Lines, essences
from cursor_chat_history.store.text.hidden_lines import revealed

_LARGEST_FILE = 8 * 2**20


class _Verdict(NamedTuple):
    is_here: bool
    weight: int
    """How many lines it rests on. With none, the edit could be anybody's."""


class Presence:
    """Remembers what it has worked out, so make one for each round of writing."""

    def __init__(self, transaction: Transaction, repository_key: int, checkout: Path) -> None:
        self._transaction = transaction
        self._repository_key = repository_key
        self._checkout = checkout
        self._verdicts: dict[int, _Verdict] = {}
        self._unjudged: dict[str, Iterator[tuple[int, _Verdict]]] = {}
        self._links: dict[int, list[LinkedWork]] = {}
        self._in_history: dict[str, bool] = {}

    def has(self, activity: Activity) -> bool:
        by_lines = self._by_lines(activity.key)
        if by_lines is not None:
            return by_lines
        # It ran commands, or changed only a bracket. The rest of its conversation tells where that was.
        for neighbour in timelines.neighbours_of(self._transaction, activity):
            by_lines = self._by_lines(neighbour)
            if by_lines is not None:
                return by_lines
        paths = timelines.modified_paths(self._transaction, activity.key)
        links = [link for link in self._links_of(activity.conversation_key) if link.paths.intersection(paths)]
        if links:
            return any(map(self._is_in_history, links))
        return any(path in self._uncommitted for path in paths)

    def _by_lines(self, observation_key: int) -> bool | None:
        edits = timelines.observation_edits(self._transaction, observation_key)
        verdicts = [self._verdict(path, edit_key) for path, edit_key in edits]
        total = sum(verdict.weight for verdict in verdicts)
        here = sum(verdict.weight for verdict in verdicts if verdict.is_here)
        return here * 2 >= total if total else None

    def _verdict(self, path: str, edit_key: int) -> _Verdict:
        if path not in self._unjudged:
            self._unjudged[path] = self._judge_edits(path)
        while edit_key not in self._verdicts:
            key, verdict = next(self._unjudged[path], (edit_key, _Verdict(False, 0)))
            self._verdicts[key] = verdict
        return self._verdicts[edit_key]

    def _judge_edits(self, path: str) -> Iterator[tuple[int, _Verdict]]:
        """From the newest back. Lines that a later edit replaced here were here too."""
        text = self._text_of(path)
        once_here = set(essences(text))
        is_uncommitted = path in self._uncommitted
        overwriters: set[int] = set()
        is_newest_work_committed = False
        for edit in timelines.edits_of_file(self._transaction, self._repository_key, path):
            lines = Lines(revealed(edit.added, text), edit.removed.text)
            written = lines.added.telling
            found = len(written & once_here)
            links = self._links_holding(edit, path)
            if any(map(self._is_in_history, links)):
                is_here = is_newest_work_committed = True
            elif links or not is_uncommitted:
                # Two branches' versions of a file have most lines in common.
                is_here = found == len(written) or (edit.conversation_key in overwriters and not links)
            else:
                is_here = found * 2 >= len(written) or bool(overwriters and not is_newest_work_committed)
            if is_here and written:
                once_here |= lines.removed.all
                if edit.action == "create":  # it does not say what it replaced
                    overwriters.add(edit.conversation_key)
            yield edit.key, _Verdict(is_here, len(written))

    def _text_of(self, path: str) -> str:
        file = self._checkout / path
        if not file.is_file() or file.stat().st_size > _LARGEST_FILE:
            return ""
        return file.read_text("utf-8", "replace")

    def _links_holding(self, edit: FileEdit, path: str) -> list[LinkedWork]:
        """An edit that only a hook told of has no number."""
        return [
            link
            for link in self._links_of(edit.conversation_key)
            if path in link.paths
            and (edit.message_number is None or edit.message_number in link.message_numbers)
        ]

    def _links_of(self, conversation_key: int) -> list[LinkedWork]:
        if conversation_key not in self._links:
            self._links[conversation_key] = timelines.linked_work(self._transaction, conversation_key)
        return self._links[conversation_key]

    def _is_in_history(self, link: LinkedWork) -> bool:
        if link.commit_hash not in self._in_history:
            self._in_history[link.commit_hash] = git_files.is_in_history(self._checkout, link.commit_hash)
        return self._in_history[link.commit_hash]

    @cached_property
    def _uncommitted(self) -> set[str]:
        return git_files.uncommitted_files(self._checkout)
