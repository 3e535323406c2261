"""Keeping timelines: what a user does with one checkout's, and what a sync does with all that are behind.

New, undone or forgotten observations leave a timeline behind.
"""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pathspec import GitIgnoreSpec

from cursor_chat_history.claudemd import files
from cursor_chat_history.claudemd.backlog import TIMELINES
from cursor_chat_history.claudemd.block import Row, UnclearFileError, read_block, rows_anywhere
from cursor_chat_history.claudemd.files import FileOutcome, refusal
from cursor_chat_history.claudemd.marks import TIMELINE_FILES, TimelineFile
from cursor_chat_history.claudemd.queries import (
    Activity,
    TimelineSettings,
    activity_in,
    mark_fresh,
    mark_stale,
    observed_files,
    observed_paths,
    save_timeline_settings,
    stale_folders,
    timeline_settings,
    touched_since_observed,
    withdrawn_digests,
)
from cursor_chat_history.claudemd.rows import GitFacts, Period, Presence, merged, newest, without_withdrawn
from cursor_chat_history.store import HistoryError, InvalidInputError, Store
from cursor_chat_history.store.change_log import Advance, pending_changes
from cursor_chat_history.store.dates import now_ms
from cursor_chat_history.store.paths import replace_file
from cursor_chat_history.store.write.observations import (
    EVERY_FOLDER,
    FileInCheckout,
    TimelineFolder,
    TimelineUpdate,
)

IGNORED_BY_GIT = "git ignores this file"

_HOUR_MS = 3_600_000


@dataclass(frozen=True)
class Timelines:
    """One checkout's timelines: switching them on and off, writing them all, and removing them."""

    store: Store
    repository_key: int
    git: GitFacts

    @property
    def settings(self) -> TimelineSettings:
        """Give the repository's settings, or the defaults if it has none."""
        chosen = timeline_settings(self.store, self.repository_key)
        return chosen or TimelineSettings(
            self.repository_key,
            enabled=None,
            file_name="CLAUDE.md",
            excludes=[],
            since=now_ms(),
            whole_history=False,
        )

    def enable(
        self, file_name: TimelineFile | None = None, excludes: Sequence[str] | None = None
    ) -> TimelineSettings:
        """Write timelines for the turns that end from now on. What is not given stays as it was."""
        try:
            GitIgnoreSpec.from_lines(excludes or [])
        except ValueError as error:
            raise InvalidInputError(f"That is not a gitignore pattern: {error}") from error
        settings = self.settings._replace(enabled=True)
        if file_name:
            settings = settings._replace(file_name=file_name)
        if excludes is not None:
            settings = settings._replace(excludes="\n".join(excludes).splitlines())
        if settings.file_name == "CLAUDE.local.md":
            _keep_out_of_git(Path(self.git.git_dir), settings.file_name)
        save_timeline_settings(self.store, settings)
        return settings

    def disable(self) -> None:
        """Stop adding rows. The files stay."""
        save_timeline_settings(self.store, self.settings._replace(enabled=False))

    def generate(self, *, dry_run: bool = False) -> list[FileOutcome]:
        """Write them all from the whole history, which later updates then draw on too.

        A dry run changes no setting, so it works where timelines are off.
        """
        settings = self.settings._replace(whole_history=True)
        if settings.enabled is False and not dry_run:
            raise HistoryError("Timelines are switched off here. Run `claudemd enable` first.")
        operation = self.git.operation_under_way()
        with self.store.lock("timelines"):
            writer = _TimelineWriter(self.store, settings, self.git, dry_run)
            outcomes = {outcome.path: outcome for outcome in writer.settle_conflicts()}
            if operation and not outcomes:
                raise HistoryError(
                    f"Git is in the middle of {operation} here. Finish it, and run this again."
                )
            if operation:
                return list(outcomes.values())
            everywhere = TimelineFolder(self.repository_key, self.git.top, EVERY_FOLDER)
            for _, outcome in writer.write(self._every_folder() | {everywhere: TimelineUpdate.WITHDRAW}):
                outcomes.setdefault(outcome.path, outcome)
        if not dry_run:
            save_timeline_settings(self.store, settings)
        if settings.file_name != "CLAUDE.local.md":  # which is meant to stay out of git
            for path in self._ignored(outcomes.values()):
                outcomes[path] = outcomes[path]._replace(reason=IGNORED_BY_GIT)
        return list(outcomes.values())

    def clean(self, *, dry_run: bool = False) -> list[FileOutcome]:
        """Remove our blocks, and the files that held nothing else."""
        found = _every_file(self.git)
        for folder in self._every_folder():
            found.update(files.timeline_files(Path(self.git.top), folder.path))
        with self.store.lock("timelines"):
            outcomes = [files.rewrite(file, None, creates=False, dry_run=dry_run) for file in sorted(found)]
        return [outcome for outcome in outcomes if outcome.action != "unchanged"]

    def _ignored(self, outcomes: Iterable[FileOutcome]) -> list[Path]:
        """Pick the timelines that git ignores and does not track, whether or not they exist yet."""
        seen_by_git = set(self.git.files_named(TIMELINE_FILES))
        paths = [
            outcome.path.relative_to(self.git.top).as_posix()
            for outcome in outcomes
            if outcome.action in ("created", "updated", "unchanged")
            and outcome.path not in seen_by_git
            and not outcome.path.is_symlink()
        ]
        return [Path(self.git.top, path) for path in self.git.ignored_paths(paths)] if paths else []

    def _every_folder(self) -> dict[TimelineFolder, TimelineUpdate]:
        """Give each folder that has had activity, with its need. Only an edit creates a file."""
        needs: dict[TimelineFolder, TimelineUpdate] = {}
        for path, modified in observed_paths(self.store, self.repository_key).items():
            folder = TimelineFolder(self.repository_key, self.git.top, posixpath.dirname(path))
            needs[folder] = TimelineUpdate.CREATE if modified else needs.get(folder, TimelineUpdate.UPDATE)
        return dict(sorted(needs.items()))


def write_stale_timelines(
    store: Store, checkout_at: Callable[[str], GitFacts | None], in_mid_turn: Collection[int]
) -> list[FileOutcome]:
    """Write the timelines that are behind. One that cannot be written now is tried again the next time.

    `in_mid_turn` are the keys of the conversations that are still at work.
    """
    outcomes = []
    with store.lock("timelines"):
        _note_new_observations(store)
        by_checkout: dict[tuple[int, str], dict[TimelineFolder, TimelineUpdate]] = defaultdict(dict)
        for folder, need in sorted(_free_to_write(store, in_mid_turn).items()):
            by_checkout[folder.repository_key, folder.checkout][folder] = need
        for (repository_key, top), needs in by_checkout.items():
            git = checkout_at(top)
            try:
                if git and git.top == top:
                    outcomes += _write_checkout(store, repository_key, git, needs)
                else:
                    mark_fresh(store, needs)  # the checkout is gone
            except (OSError, HistoryError) as error:
                outcomes.append(FileOutcome(Path(top), "failed", str(error)))
    return outcomes


class _TimelineWriter:
    """Brings the timelines of one checkout up to date."""

    def __init__(self, store: Store, settings: TimelineSettings, git: GitFacts, dry_run: bool) -> None:
        self._store = store
        self._settings = settings
        self._git = git
        self._top = Path(git.top)
        self._dry_run = dry_run
        self._withdrawn = withdrawn_digests(store)
        self._presence = Presence(store, settings.repository_key, git)

    def write(
        self, needs: Mapping[TimelineFolder, TimelineUpdate]
    ) -> Iterator[tuple[TimelineFolder, FileOutcome]]:
        """Meet these needs, and give each outcome with the folder whose need it was."""
        named = {folder: need for folder, need in needs.items() if folder.path != EVERY_FOLDER}
        tried = set()
        for folder, outcome in self._write_folders(named):
            if outcome.action != "skipped":
                tried.add(outcome.path.resolve())
            yield folder, outcome
        for everywhere in needs.keys() - named.keys():
            for file in self._with_withdrawn_rows():
                if file not in tried:
                    yield from (
                        (everywhere, outcome) for outcome in self._withdraw(file, self._activity(file))
                    )

    def settle_conflicts(self) -> Iterator[FileOutcome]:
        """Keep the rows of both sides, unless they are withdrawn, and add none."""
        for file in sorted(set(self._git.files_named(TIMELINE_FILES))):
            if files.is_own_file(file) and files.has_conflict(file):
                choose = partial(self._settled, file)
                outcome = files.rewrite(file, choose, creates=False, dry_run=self._dry_run)
                if outcome.action != "unchanged":
                    yield outcome

    def _write_folders(
        self, needs: Mapping[TimelineFolder, TimelineUpdate]
    ) -> Iterator[tuple[TimelineFolder, FileOutcome]]:
        refusals = self._refusals(
            [folder for folder, need in needs.items() if need > TimelineUpdate.WITHDRAW]
        )
        for folder, need in needs.items():
            activity = activity_in(self._store, folder)
            chosen = self._top / folder.path / self._settings.file_name
            is_written = need > TimelineUpdate.WITHDRAW and folder not in refusals
            if need == TimelineUpdate.CREATE and folder in refusals:
                yield folder, FileOutcome(chosen, "skipped", refusals[folder])
            if is_written:
                choose = partial(self._merged, chosen, activity)
                outcome = files.rewrite(
                    chosen, choose, creates=need == TimelineUpdate.CREATE, dry_run=self._dry_run
                )
                if outcome.action != "unchanged" or chosen.exists():
                    yield folder, outcome
            for file in files.timeline_files(self._top, folder.path):
                if not (is_written and file.resolve() == chosen.resolve()):
                    yield from ((folder, outcome) for outcome in self._withdraw(file, activity))

    def _with_withdrawn_rows(self) -> Iterator[Path]:
        """Search the checkout for files with a withdrawn row. Others are not reported, even if unclear."""
        for file in sorted({file.resolve() for file in _every_file(self._git)}) if self._withdrawn else ():
            try:
                rows = rows_anywhere(file.read_bytes())
            except OSError:  # so we did not write it
                continue
            if any(row.digest in self._withdrawn for row in rows):
                yield file

    def _activity(self, file: Path) -> list[Activity]:
        path = file.relative_to(self._top).as_posix()
        return activity_in(
            self._store, FileInCheckout(self._settings.repository_key, self._git.top, path).folder
        )

    def _settled(self, file: Path, rows: list[Row]) -> list[Row]:
        return newest(without_withdrawn(rows, self._activity(file), self._withdrawn))

    def _refusals(self, folders: list[TimelineFolder]) -> dict[TimelineFolder, str]:
        refusals = {}
        for folder in folders:
            reason = refusal(self._top, folder.path, self._settings.file_name, self._settings.excludes)
            if reason:
                refusals[folder] = reason
        allowed = [folder.path for folder in folders if folder not in refusals]
        ignored = self._git.ignored_paths(allowed) if allowed else set()
        return refusals | {folder: "git ignores it" for folder in folders if folder.path in ignored}

    def _withdraw(self, file: Path, activity: list[Activity]) -> Iterator[FileOutcome]:
        """Take withdrawn rows out. A file with none is not touched, even in a state that we would mend."""
        choose = partial(without_withdrawn, activity=activity, digests=self._withdrawn)
        with suppress(UnclearFileError):
            rows = read_block(file.read_bytes()).rows
            if choose(rows) == rows:
                return
        yield files.rewrite(file, choose, creates=False, dry_run=self._dry_run)

    def _merged(self, file: Path, activity: list[Activity], rows: list[Row]) -> list[Row]:
        current = without_withdrawn(rows, activity, self._withdrawn)
        committed = partial(self._committed_rows, file)
        return merged(current, activity, self._period(), self._presence, committed)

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


def _every_file(git: GitFacts) -> set[Path]:
    """Find a checkout's files that may hold a block, wherever their folders have been moved."""
    seen_by_git = filter(files.is_own_file, git.files_named(TIMELINE_FILES))
    return {*seen_by_git, *files.find_timeline_files(Path(git.top))}


def _note_new_observations(store: Store) -> None:
    """Mark as stale the folders of the observations that the change log tells of."""
    changes = pending_changes(store, TIMELINES)
    if not changes:
        return
    needs = []
    for file in observed_files(store, {change.key for change in changes}):
        folder = FileInCheckout(file.repository_key, file.checkout, file.path).folder
        if file.is_published:
            creates = file.modified and not file.undone
            needs.append((folder, TimelineUpdate.CREATE if creates else TimelineUpdate.UPDATE))
        elif file.undone:
            needs.append((folder, TimelineUpdate.WITHDRAW))
    mark_stale(store, needs, Advance(TIMELINES, changes[-1].position))


def _free_to_write(store: Store, in_mid_turn: Collection[int]) -> dict[TimelineFolder, TimelineUpdate]:
    """Give the stale folders that no agent is using.

    An agent that has read a timeline could not edit it after we had rewritten it, so that one waits.
    """
    needs = stale_folders(store)
    if not needs:
        return needs
    in_use = {file.folder for file in touched_since_observed(store, in_mid_turn, TIMELINE_FILES)}
    return {
        folder: need
        for folder, need in needs.items()
        if need == TimelineUpdate.WITHDRAW or folder not in in_use
    }


def _write_checkout(
    store: Store, repository_key: int, git: GitFacts, needs: dict[TimelineFolder, TimelineUpdate]
) -> list[FileOutcome]:
    operation = git.operation_under_way()
    if operation:
        return [FileOutcome(Path(git.top), "postponed", f"git is in the middle of {operation}")]
    settings = Timelines(store, repository_key, git).settings
    allowed = needs if settings.enabled else dict.fromkeys(needs, TimelineUpdate.WITHDRAW)
    written = list(_TimelineWriter(store, settings, git, dry_run=False).write(allowed))
    failed = {folder for folder, outcome in written if outcome.action == "failed"}
    mark_fresh(store, {folder: need for folder, need in needs.items() if folder not in failed})
    return [outcome for _, outcome in written]


def _keep_out_of_git(git_dir: Path, name: str) -> None:
    exclude = git_dir / "info" / "exclude"
    content = exclude.read_bytes() if exclude.exists() else b""
    if name.encode() in content.splitlines():
        return
    if content and not content.endswith(b"\n"):
        content += b"\n"
    exclude.parent.mkdir(exist_ok=True)
    replace_file(exclude, content + f"{name}\n".encode())
