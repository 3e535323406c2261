"""A source's files as they are now. This is worked out before every question."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from zlib import crc32

from cursor_chat_history.readers import Reader, Report, SourceFile
from cursor_chat_history.store.sources import LastRead
from cursor_chat_history.store.times import now

_RETRY_AFTER = timedelta(seconds=5)


@dataclass(frozen=True)
class Survey:
    reader: Reader
    files: Sequence[SourceFile]
    report: Report

    @classmethod
    def of(cls, reader: Reader) -> "Survey":
        report = Report()
        return cls(reader, sorted(reader.files(report)), report)

    @property
    def stamp(self) -> str:
        """It is made of sums, since there may be thousands of files."""
        names = "\n".join([*(file.path for file in self.files), *self.report.problems])
        sizes = sum(file.size for file in self.files)
        times = sum(file.modified_ns for file in self.files)
        return f"{self.reader.version} {crc32(names.encode(errors='replace'))} {sizes} {times}"

    def is_by_same_reader(self, last: LastRead | None) -> bool:
        return last is not None and last.stamp.startswith(f"{self.reader.version} ")

    def is_read(self, last: LastRead | None) -> bool:
        if last is None:
            return not (self.files or self.report.problems)
        is_due_again = bool(last.problems) and now() - last.read_at > _RETRY_AFTER
        return last.stamp == self.stamp and not is_due_again
