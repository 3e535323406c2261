"""What `why` says of a line that is open in an editor, whose text may not be saved."""

import os
from collections import OrderedDict
from typing import NamedTuple

from cursor_chat_history.linker import History
from cursor_chat_history.linker.git.blame import NEIGHBOURS, read_lines
from cursor_chat_history.linker.git.checkouts import Checkouts, Located, refs_stamp
from cursor_chat_history.linker.reasons.passages import forget_passages
from cursor_chat_history.linker.tracing.checkout_files import FileVersion
from cursor_chat_history.linker.tracing.line_matching import matching_line
from cursor_chat_history.linker.why.file import FileQuestion
from cursor_chat_history.linker.why.results import LineOrigin
from cursor_chat_history.linker.why.target import name_file, refuse_excluded
from cursor_chat_history.store import CommitRow, ConversationRow, HistoryError
from cursor_chat_history.store.read.exclusions import is_excluded

LARGEST_FILE = 2**20
"""In bytes. A larger file is generated, and blaming it would keep git busy."""
_FILES_KEPT = 4


class UnansweredError(HistoryError):
    """Nothing can be said of a file, for a cause that is worth one line in the log."""


class LineReasons(NamedTuple):
    """What is known of a line: its reasons, which may be none, its conversation and its commit."""

    origin: LineOrigin
    conversation: ConversationRow | None
    commit: CommitRow | None


class _SavedFile:
    """One state of a file, its repository and the store. It is blamed once, and each line explained once."""

    def __init__(self, history: History, location: str, located: Located, stamp: object) -> None:
        self.stamp = stamp
        self.texts = read_lines(location)
        self._question = FileQuestion(
            history.store, name_file(history.store, location, None), located=located
        )
        self._writers = self._question.writers_of(FileVersion(self.texts))
        self._blamed = self._writers.blame(1, len(self.texts)) if self.texts else []
        self._reasons: dict[int, LineReasons] = {}

    def reasons_for(self, number: int) -> LineReasons:
        if number not in self._reasons:
            self._reasons[number] = self._explain(number)
        return self._reasons[number]

    def _explain(self, number: int) -> LineReasons:
        # With just the neighbours that `why FILE:LINE` looks at, so that the two agree.
        around = self._blamed[max(0, number - 1 - NEIGHBOURS) : number + NEIGHBOURS]
        context = self._question.explain(FileVersion(self.texts), self._writers.attribute(around, [number]))
        (origin,) = context.lines or []
        conversations = {
            item.conversation.conversation_id: item.conversation for item in context.conversations
        }
        commits = {item.commit.commit_hash: item.commit for item in context.commits}
        return LineReasons(
            origin, conversations.get(origin.conversation_id or ""), commits.get(origin.commit_hash or "")
        )


class OpenFiles:
    """Answers for the files that an editor has open, and remembers the last few. One thread may use it."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._files: OrderedDict[str, _SavedFile] = OrderedDict()

    def reasons_for(self, location: str, texts: list[str], number: int) -> LineReasons | None:
        """Explain one of the editor's lines. None if it has been changed and not saved."""
        file = self._saved(location)
        saved_number = _saved_number(texts, number, file.texts)
        return file.reasons_for(saved_number) if saved_number else None

    def saved_lines(self, location: str, texts: list[str], start: int, end: int) -> tuple[int, int] | None:
        """Give the lines of the saved file that some of the editor's stand for. None if all are unsaved."""
        saved = self._saved(location).texts
        numbers = range(start, min(end, len(texts)) + 1)
        first, last = (
            next(filter(None, (_saved_number(texts, number, saved) for number in order)), None)
            for order in (numbers, reversed(numbers))
        )
        return (min(first, last), max(first, last)) if first and last else None

    def prepare(self, location: str) -> None:
        """Do ahead the slow part of the first question about a file."""
        self._saved(location)

    def _saved(self, location: str) -> _SavedFile:
        store = self._history.store
        located = Checkouts().locate(location)
        if located is None:
            raise UnansweredError(f"{location} is not in a git repository.")
        stamp = (
            *map(_state_of, (location, str(store.path), f"{store.path}-wal")),
            refs_stamp(located.checkout.git_dir),
        )
        file = self._files.pop(location, None)
        if file is None or file.stamp != stamp:
            self._check(location, located)
            file = _SavedFile(self._history, location, located, stamp)
        self._files[location] = file
        if len(self._files) > _FILES_KEPT:
            self._files.popitem(last=False)
            forget_passages()
        return file

    def _check(self, location: str, located: Located) -> None:
        store = self._history.store
        if not store.path.exists():
            raise UnansweredError(f"There is no store at {store.path}. Run `cursor-chat-history-mcp setup`.")
        if store.needs_upgrade():
            raise UnansweredError("The store is of an earlier release. It is being brought up to date.")
        refuse_excluded(store, located.checkout)
        if is_excluded(store, location, f"{located.checkout.main_top}/{located.path}"):
            raise UnansweredError(f"{location} is excluded.")
        if not os.path.isfile(location):
            raise UnansweredError(f"{location} is not a file on disk.")
        if os.path.getsize(location) > LARGEST_FILE:
            raise UnansweredError(f"{location} is larger than 1 MB.")


def _saved_number(texts: list[str], number: int, saved: list[str]) -> int | None:
    if not 1 <= number <= len(texts):
        return None
    matched = matching_line(texts, number, saved)
    return matched.number if matched and matched.is_same else None


def _state_of(path: str) -> tuple[int, ...] | None:
    """Give what changes when a file does. A log that is absent is the same as an empty one."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return (status.st_ino, status.st_size, status.st_mtime_ns) if status.st_size else None
