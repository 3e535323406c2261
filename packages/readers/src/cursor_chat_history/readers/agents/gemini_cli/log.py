"""Gemini CLI's log of changes to a chat, replayed so that nothing that was said is dropped."""

from dataclasses import dataclass, field

from cursor_chat_history.readers.formats.json_records import read_document, read_lines
from cursor_chat_history.readers.formats.loose_json import (
    ANY_OBJECT,
    at,
    fields_at,
    list_at,
    text_at,
    text_of,
)
from cursor_chat_history.readers.formats.report import UNKNOWN_TYPE, Report

_SNAPSHOT = "<state_snapshot>"
_ACKNOWLEDGEMENT = "Got it. Thanks for the additional context!"


@dataclass
class Log:
    header: dict[str, object] = field(default_factory=dict)
    records: dict[str, object] = field(default_factory=dict)
    """By id. A message is written again under its id, and the last copy wins."""
    undone: set[str] = field(default_factory=set)
    summary: str = ""
    """That of the latest compaction."""
    _originals: dict[str, str] = field(default_factory=dict)
    """The id that a message had before a compaction copied it."""

    def apply(self, change: dict[str, object], report: Report) -> None:
        if "$rewindTo" in change:
            self._rewind(str(change["$rewindTo"]))
        elif "$patch" in change:
            removed = {text_at(name) for name in list_at(change, "$patch", "removeIds")}
            if removed:
                self._fold_compaction([name for name in self.records if name not in removed])
        elif "$set" in change or "sessionId" in change:
            self.header |= fields_at(change, "$set") or change
            listed = list_at(self.header.pop("messages", None))
            records = {text_at(record, "id") or str(index): record for index, record in enumerate(listed)}
            new = [name for name in records if name not in self.records]
            self.records |= records
            self._fold_compaction(new)
        elif text_at(change, "id"):
            self.records[text_at(change, "id")] = change
        else:
            report.skip(UNKNOWN_TYPE)

    def _rewind(self, target: str) -> None:
        names = list(self.records)
        target = self._originals.get(target, target)
        if target in names:
            self.undone.update(names[names.index(target) :])

    def _fold_compaction(self, names: list[str]) -> None:
        """A compaction adds a summary as a prompt, a fixed reply, and copies of the last messages."""
        texts = [said_in(self.records[name]) for name in names]
        for index, text in enumerate(texts[:-1]):
            if text.startswith(_SNAPSHOT) or texts[index + 1] == _ACKNOWLEDGEMENT:
                self.summary = text
                del self.records[names[index]], self.records[names[index + 1]]
                self._drop_copies(names[index + 2 :])
                return

    def _drop_copies(self, copies: list[str]) -> None:
        earlier = [name for name in self.records if name not in copies and name not in self.undone]
        for copy in reversed(copies):
            text = self._sent(copy)
            alike = [index for index, name in enumerate(earlier) if text and self._sent(name) == text]
            if alike:
                self._originals[copy] = earlier[alike[-1]]
                del earlier[alike[-1] :], self.records[copy]

    def _sent(self, name: str) -> str:
        """A copy has only what the model was sent, with attached files and the context of hooks."""
        return text_of(at(self.records[name], "content")).strip()


def said_in(record: object) -> str:
    return text_of(at(record, "displayContent") or at(record, "content")).strip()


def replay(path: str, report: Report) -> Log:
    log = Log()
    is_log = path.endswith(".jsonl")
    for change in read_lines(path, ANY_OBJECT, report) if is_log else [read_document(path, ANY_OBJECT)]:
        log.apply(change, report)
    return log
