"""Replaying Gemini CLI's log of changes to a chat, so that nothing that was said is dropped."""

from dataclasses import dataclass, field
from typing import NamedTuple

from cursor_chat_history.readers.agents.gemini_cli import wire
from cursor_chat_history.readers.formats.fitting import fit, fit_each
from cursor_chat_history.readers.formats.json_records import read_document, read_lines
from cursor_chat_history.readers.formats.loose_json import ANY_OBJECT, Fields, fields_at, text_of
from cursor_chat_history.readers.formats.report import UNKNOWN_TYPE, Report

_SNAPSHOT = "<state_snapshot>"
_ACKNOWLEDGEMENT = "Got it. Thanks for the additional context!"


class Compaction(NamedTuple):
    summary: wire.Record
    follows: str
    """The id of the message before it, if there is one."""


@dataclass
class Log:
    """A chat as the changes so far have left it."""

    records: dict[str, wire.Record] = field(default_factory=dict)
    """By id. A message is written again under its id, and the last copy wins."""
    undone: set[str] = field(default_factory=set)
    compactions: dict[str, Compaction] = field(default_factory=dict)
    """By the id of their summary."""
    _header_fields: dict[str, object] = field(default_factory=dict)
    _original_ids: dict[str, str] = field(default_factory=dict)
    """The id that a message had before a compaction copied it."""

    @property
    def header(self) -> wire.Header:
        return fit(self._header_fields, wire.Header)

    @property
    def summary(self) -> str:
        """That of the latest compaction."""
        texts = (shown_text(compaction.summary) for compaction in reversed(self.compactions.values()))
        return next(texts, "")

    def apply(self, change: Fields, report: Report) -> None:
        if "$rewindTo" in change:
            self._rewind(str(change["$rewindTo"]))
        elif "$patch" in change:
            self._patch(fit(change["$patch"], wire.Patch))
        elif "$set" in change or "sessionId" in change:
            self._set(fields_at(change, "$set") or change)
        else:
            self._add(fit(change, wire.Record), report)

    def _add(self, record: wire.Record, report: Report) -> None:
        if record.id:
            self.records[record.id] = record
        else:
            report.skip(UNKNOWN_TYPE)

    def _set(self, fields: Fields) -> None:
        self._header_fields.update(fields)
        listed = fit_each(self._header_fields.pop("messages", None), wire.Record)
        records = {record.id or str(index): record for index, record in enumerate(listed)}
        new_ids = [record_id for record_id in records if record_id not in self.records]
        self.records |= records
        self._fold_compaction(new_ids)

    def _patch(self, patch: wire.Patch) -> None:
        """Its updates and removals only change what the model is sent, and not what was said."""
        removed = set(patch.remove_ids)
        if removed:
            self._fold_compaction([record_id for record_id in self.records if record_id not in removed])

    def _rewind(self, target: str) -> None:
        ids = list(self.records)
        target = self._original_ids.get(target, target)
        if target in ids:
            self.undone.update(ids[ids.index(target) :])

    def _fold_compaction(self, ids: list[str]) -> None:
        """Take out what a compaction adds: a summary as a prompt, a fixed reply, and copies of messages."""
        texts = [shown_text(self.records[record_id]) for record_id in ids]
        for index, text in enumerate(texts[:-1]):
            if text.startswith(_SNAPSHOT) or texts[index + 1] == _ACKNOWLEDGEMENT:
                self._note_compaction(ids[index])
                del self.records[ids[index]]
                del self.records[ids[index + 1]]
                self._drop_copies(ids[index + 2 :])
                return

    def _note_compaction(self, summary_id: str) -> None:
        ids = ["", *self.records]
        follows = ids[ids.index(summary_id, 1) - 1]
        self.compactions.setdefault(summary_id, Compaction(self.records[summary_id], follows))

    def _drop_copies(self, copies: list[str]) -> None:
        earlier = [other for other in self.records if other not in copies and other not in self.undone]
        for copy in reversed(copies):
            text = self._sent_text(copy)
            alike = [index for index, other in enumerate(earlier) if text and self._sent_text(other) == text]
            if alike:
                self._original_ids[copy] = earlier[alike[-1]]
                del earlier[alike[-1] :]
                del self.records[copy]

    def _sent_text(self, record_id: str) -> str:
        """What the model was sent, which is all that a copy has."""
        return text_of(self.records[record_id].content).strip()


def shown_text(record: wire.Record) -> str:
    """The message as the user saw it."""
    return text_of(record.display_content or record.content).strip()


def replay(path: str, report: Report) -> Log:
    """Read a log, or the single document that older versions wrote."""
    log = Log()
    if path.endswith(".jsonl"):
        for change in read_lines(path, ANY_OBJECT, report):
            log.apply(change, report)
    else:
        log.apply(read_document(path, ANY_OBJECT), report)
    return log
