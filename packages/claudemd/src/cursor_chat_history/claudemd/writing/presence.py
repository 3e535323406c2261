"""Whether a checkout has a turn's work: in a commit of its history, or in its files as they are now."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from cursor_chat_history.claudemd.writing.git_facts import GitFacts
from cursor_chat_history.store import Store
from cursor_chat_history.store.links import FileAction, StoredLink, conversation_links, every_edit_of
from cursor_chat_history.store.observations import Activity, modified_paths, neighbours_of, observation_edits
from cursor_chat_history.store.text import without_layout

_LARGEST_FILE = 8 * 2**20


class _Verdict(NamedTuple):
    is_here: bool
    weight: int
    """How many lines it rests on. With none, the edit could be anybody's."""


class Presence:
    """Remembers what it has worked out, so make one for each round of writing."""

    def __init__(self, store: Store, repository_key: int, git: GitFacts) -> None:
        self._store = store
        self._repository_key = repository_key
        self._git = git
        self._verdicts: dict[int, _Verdict] = {}
        self._unjudged: dict[str, Iterator[tuple[int, _Verdict]]] = {}
        self._links: dict[int, list[StoredLink]] = {}
        self._in_history: dict[str, bool] = {}

    def has(self, activity: Activity) -> bool:
        by_lines = self._by_lines(activity.key)
        if by_lines is not None:
            return by_lines
        # It ran commands, or changed only a bracket. The rest of its conversation tells where that was.
        for neighbour in neighbours_of(self._store, activity):
            by_lines = self._by_lines(neighbour)
            if by_lines is not None:
                return by_lines
        paths = modified_paths(self._store, activity.key)
        links = [
            link for link in self._links_of(activity.conversation_key) if set(link.files).intersection(paths)
        ]
        if links:
            return any(map(self._is_in_history, links))
        return any(path in self._uncommitted for path in paths)

    def _by_lines(self, observation_key: int) -> bool | None:
        edits = observation_edits(self._store, observation_key)
        verdicts = [self._verdict(path, edit_key) for edit_key, path in edits.items()]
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
        once_here = set(without_layout(text))
        is_uncommitted = path in self._uncommitted
        overwriters: set[int] = set()
        is_newest_work_committed = False
        for edit in every_edit_of(self._store, self._repository_key, path):
            lines = edit.seen_against(text).lines
            written = lines.added.distinctive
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
                if edit.kind == "create":  # it does not say what it replaced
                    overwriters.add(edit.conversation_key)
            yield edit.edit_key or 0, _Verdict(is_here, len(written))

    def _text_of(self, path: str) -> str:
        file = Path(self._git.top, path)
        if not file.is_file() or file.stat().st_size > _LARGEST_FILE:
            return ""
        return file.read_text("utf-8", "replace")

    def _links_holding(self, edit: FileAction, path: str) -> list[StoredLink]:
        """An edit that only a hook told of has no number."""
        return [
            link
            for link in self._links_of(edit.conversation_key)
            if path in link.files
            and (edit.message_number is None or edit.message_number in link.message_numbers)
        ]

    def _links_of(self, conversation_key: int) -> list[StoredLink]:
        if conversation_key not in self._links:
            self._links[conversation_key] = conversation_links(self._store, conversation_key)
        return self._links[conversation_key]

    def _is_in_history(self, link: StoredLink) -> bool:
        if link.commit_hash not in self._in_history:
            self._in_history[link.commit_hash] = self._git.is_in_history(link.commit_hash)
        return self._in_history[link.commit_hash]

    @cached_property
    def _uncommitted(self) -> set[str]:
        return self._git.uncommitted_files()
