"""Turning recall on and off, and saving what is prepared."""

from collections.abc import Sequence

from sqlmodel import delete

from cursor_chat_history.store.database.file import Database
from cursor_chat_history.store.database.tables.recall import RecallAnswer, RecallSettings
from cursor_chat_history.store.database.writing import write
from cursor_chat_history.store.recall.answer import PreparedAnswer


def switch_recall(store: Database, repository_key: int, *, enabled: bool, with_shared: bool) -> None:
    """The answers go at once. If it is on, the next sync prepares them again."""
    row = {
        "repository_key": repository_key,
        "enabled": enabled,
        "with_shared": with_shared,
        "rules_version": 0,
    }
    with write(store) as writing:
        writing.run(delete(RecallAnswer).filter_by(repository_key=repository_key))
        writing.add_all(RecallSettings, [row], "REPLACE")


def save_answers(store: Database, repository_key: int, path: str, answers: Sequence[PreparedAnswer]) -> None:
    """Put these in the place of a file's answers. One whose shared part has just gone is left out."""
    file = {"repository_key": repository_key, "path": path}
    with write(store) as writing:
        parts = {answer.author.part_key for answer in answers}
        standing = {None, *writing.column(int, "SELECT key FROM shared_parts WHERE key IN :keys", keys=parts)}
        rows = [
            {
                **file,
                **answer.author._asdict(),
                "time": answer.time,
                "checksums": sorted(answer.checksums),
                "quotes": [quote._asdict() for quote in answer.quotes],
            }
            for answer in answers
            if answer.author.part_key in standing
        ]
        writing.run(delete(RecallAnswer).filter_by(**file))
        writing.add_all(RecallAnswer, rows)


def note_prepared(store: Database, repository_key: int, rules_version: int) -> None:
    with write(store) as writing:
        writing.change(RecallSettings, repository_key, rules_version=rules_version)
