"""Bringing the timelines of one checkout up to date."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from cursor_chat_history.claudemd.blocks.marks import TIMELINE_FILES
from cursor_chat_history.claudemd.blocks.parsing import read_block
from cursor_chat_history.claudemd.blocks.rows import Row
from cursor_chat_history.claudemd.blocks.splicing import UnclearFileError
from cursor_chat_history.claudemd.writing import choosing, files, placement
from cursor_chat_history.claudemd.writing.choosing import Period
from cursor_chat_history.claudemd.writing.files import Outcome
from cursor_chat_history.claudemd.writing.git_facts import GitFacts
from cursor_chat_history.claudemd.writing.presence import Presence
from cursor_chat_history.store import Store
from cursor_chat_history.store.observations import (
    Activity,
    Folder,
    Need,
    PublishingSettings,
    activity_in,
    retired_digests,
)
from cursor_chat_history.store.times import now_ms

_HOUR_MS = 3_600_000


class CheckoutTimelines:
    def __init__(self, store: Store, settings: PublishingSettings, git: GitFacts, dry_run: bool) -> None:
        self._store = store
        self._settings = settings
        self._git = git
        self._top = Path(git.top)
        self._dry_run = dry_run
        self._retired = retired_digests(store)
        self._presence = Presence(store, settings.repository_key, git)

    def write(self, needs: Mapping[Folder, Need]) -> Iterator[tuple[Folder, Outcome]]:
        refusals = self._refusals([folder for folder, need in needs.items() if need > Need.WITHDRAW])
        for folder, need in needs.items():
            activity = activity_in(self._store, folder)
            chosen = self._top / folder.path / self._settings.file_name
            is_written = need > Need.WITHDRAW and folder not in refusals
            if need == Need.CREATE and folder in refusals:
                yield folder, Outcome(chosen, "skipped", refusals[folder])
            if is_written:
                choose = partial(self._merged, chosen, activity)
                outcome = files.rewrite(chosen, choose, creates=need == Need.CREATE, dry_run=self._dry_run)
                if outcome.action != "unchanged" or chosen.exists():
                    yield folder, outcome
            for file in files.timeline_files(self._top, folder.path):
                if not (is_written and file.resolve() == chosen.resolve()):
                    yield from ((folder, outcome) for outcome in self._withdraw(file, activity))

    def settle_conflicts(self) -> Iterator[Outcome]:
        """Keep the rows of both sides, and add none."""
        for file in sorted(set(self._git.files_named(TIMELINE_FILES))):
            if files.is_own_file(file) and files.has_conflict(file):
                outcome = files.rewrite(file, choosing.newest, creates=False, dry_run=self._dry_run)
                if outcome.action != "unchanged":
                    yield outcome

    def _refusals(self, folders: list[Folder]) -> dict[Folder, str]:
        refusals = {}
        for folder in folders:
            reason = placement.refusal(
                self._top, folder.path, self._settings.file_name, self._settings.excludes
            )
            if reason:
                refusals[folder] = reason
        allowed = [folder.path for folder in folders if folder not in refusals]
        ignored = self._git.ignored_folders(allowed) if allowed else set()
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
            return read_block(self._git.committed_content(path)).rows
        except UnclearFileError:
            return []

    def _period(self) -> Period:
        since = self._settings.since
        if since > now_ms():  # the clock has been put back since they were switched on
            since = now_ms() - _HOUR_MS
        return Period(edits_since=0 if self._settings.whole_history else since, reading_since=since)
