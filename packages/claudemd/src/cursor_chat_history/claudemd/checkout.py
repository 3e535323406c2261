"""Bringing the timelines of one checkout up to date."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from cursor_chat_history.claudemd import choosing, files, git_files, placement
from cursor_chat_history.claudemd.choosing import Period
from cursor_chat_history.claudemd.files import Outcome
from cursor_chat_history.claudemd.parsing import read_block
from cursor_chat_history.claudemd.presence import Presence
from cursor_chat_history.claudemd.splicing import UnclearFileError
from cursor_chat_history.store.database import Transaction
from cursor_chat_history.store.queries import timelines
from cursor_chat_history.store.queries.timelines import Activity, Folder
from cursor_chat_history.store.recording.timeline_backlog import Duty
from cursor_chat_history.store.schema.instants import now, to_ms
from cursor_chat_history.store.schema.tables import TimelineSettings
from cursor_chat_history.store.timeline_rows import Row

_HOUR_MS = 3_600_000


class CheckoutTimelines:
    def __init__(
        self, transaction: Transaction, settings: TimelineSettings, top: Path, dry_run: bool
    ) -> None:
        self._transaction = transaction
        self._settings = settings
        self._top = top
        self._dry_run = dry_run
        self._retired = timelines.retired_digests(transaction)
        self._presence = Presence(transaction, settings.repository_key, top)

    def write(self, duties: Mapping[Folder, Duty]) -> Iterator[tuple[Folder, Outcome]]:
        refusals = self._refusals([folder for folder, duty in duties.items() if duty > Duty.WITHDRAW])
        for folder, duty in duties.items():
            activity = timelines.activity_in(self._transaction, folder)
            chosen = self._top / folder.path / self._settings.file_name
            is_written = duty > Duty.WITHDRAW and folder not in refusals
            if duty == Duty.CREATE and folder in refusals:
                yield folder, Outcome(chosen, "skipped", refusals[folder])
            if is_written:
                choose = partial(self._merged, chosen, activity)
                outcome = files.rewrite(chosen, choose, creates=duty == Duty.CREATE, dry_run=self._dry_run)
                if outcome.action != "unchanged" or chosen.exists():
                    yield folder, outcome
            for file in files.timeline_files(self._top, folder.path):
                if not (is_written and file.resolve() == chosen.resolve()):
                    yield from ((folder, outcome) for outcome in self._withdraw(file, activity))

    def settle_conflicts(self) -> Iterator[Outcome]:
        """Keep the rows of both sides, and add none."""
        for file in sorted(set(git_files.instruction_files(self._top))):
            if files.is_own_file(file) and files.has_conflict(file):
                outcome = files.rewrite(file, choosing.newest, creates=False, dry_run=self._dry_run)
                if outcome.action != "unchanged":
                    yield outcome

    def _refusals(self, folders: list[Folder]) -> dict[Folder, str]:
        excludes = self._settings.excludes.splitlines()
        refusals = {}
        for folder in folders:
            if reason := placement.refusal(self._top, folder.path, self._settings.file_name, excludes):
                refusals[folder] = reason
        allowed = [folder.path for folder in folders if folder not in refusals]
        ignored = git_files.ignored_folders(self._top, allowed) if allowed else set()
        return refusals | {folder: "git ignores it" for folder in folders if folder.path in ignored}

    def _withdraw(self, file: Path, activity: list[Activity]) -> Iterator[Outcome]:
        """A file with no row to take out is not touched, even if it is in a state that we would mend."""
        choose = partial(choosing.without_withdrawn, activity=activity, retired=self._retired)
        with suppress(UnclearFileError):
            rows = read_block(file.read_bytes()).rows
            if choose(rows) == rows:
                return
        yield files.rewrite(file, choose, creates=False, dry_run=self._dry_run)

    def _merged(self, file: Path, activity: list[Activity], rows: list[Row]) -> list[Row]:
        standing = choosing.without_withdrawn(rows, activity, self._retired)
        committed = partial(self._committed_rows, file)
        return choosing.merged(standing, activity, self._period(), self._presence, committed)

    def _committed_rows(self, file: Path) -> list[Row]:
        path = file.resolve().relative_to(self._top).as_posix()
        try:
            return read_block(git_files.committed_content(self._top, path)).rows
        except UnclearFileError:
            return []

    def _period(self) -> Period:
        since = to_ms(self._settings.since)
        if since > to_ms(now()):  # the clock has been put back since they were switched on
            since = to_ms(now()) - _HOUR_MS
        return Period(edits_since=0 if self._settings.whole_history else since, reading_since=since)
