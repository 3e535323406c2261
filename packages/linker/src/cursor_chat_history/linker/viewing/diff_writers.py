"""Who wrote the lines that some commits add. Linking and sharing have decided that, and this looks it up."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from cursor_chat_history.linker.questions.commit_reasons import shared_writers
from cursor_chat_history.linker.viewing.projects import Project
from cursor_chat_history.linker.viewing.runs import shared_label
from cursor_chat_history.store import Store
from cursor_chat_history.store.links import lines_of_commit
from cursor_chat_history.store.overviews import Label, labels_of
from cursor_chat_history.store.text import as_source, checksum_of, is_distinctive


class Writer(NamedTuple):
    label: Label
    message_number: int | None


class DiffWriters:
    def __init__(
        self, store: Store, project: Project, commits: Sequence[str], paths: Collection[str]
    ) -> None:
        """The commits come oldest first. A line goes to its latest writer, and to ours before theirs."""
        self._writers: dict[tuple[str, str], Writer] = {}
        shared = shared_writers(store, project.checkout)
        for commit_hash in commits:
            for theirs in shared.in_commit(commit_hash, paths) if shared else ():
                self._note(theirs.part.path, theirs.checksums, Writer(shared_label(theirs.part), None))
            own = [lines for lines in lines_of_commit(store, commit_hash) if lines.path in paths]
            labels = labels_of(store, {lines.conversation_id for lines in own}) if own else {}
            for lines in own:
                writer = Writer(labels[lines.conversation_id], lines.message_number or None)
                self._note(lines.path, lines.checksums, writer)

    def of(self, path: str, text: str) -> Writer | None:
        """None also for a line such as `}`, which anybody might have written."""
        source = as_source(path, text)
        return self._writers.get((path, checksum_of(source))) if is_distinctive(source) else None

    def _note(self, path: str, checksums: Collection[str], writer: Writer) -> None:
        for checksum in checksums:
            self._writers[path, checksum] = writer
