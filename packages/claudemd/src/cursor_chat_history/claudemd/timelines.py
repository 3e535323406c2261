"""Writing and removing the timelines of folders."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple

from cursor_chat_history.claudemd import git_files, placement, splicing
from cursor_chat_history.claudemd.rendering import ROWS, render
from cursor_chat_history.store.atomic_files import replace_file
from cursor_chat_history.store.database import Store
from cursor_chat_history.store.errors import HistoryError
from cursor_chat_history.store.queries import timelines
from cursor_chat_history.store.queries.timelines import Activity, Folder
from cursor_chat_history.store.timeline_marks import TIMELINE_FILES


class Outcome(NamedTuple):
    path: Path
    action: Literal["created", "updated", "unchanged", "cleaned", "deleted", "skipped", "failed"]
    reason: str = ""


@dataclass(frozen=True)
class Timelines:
    store: Store
    dry_run: bool = False

    def update(self, observation_keys: Iterable[int]) -> list[Outcome]:
        """Rewrite the timelines of the folders that these observations touched."""
        with self.store.reading() as transaction:
            folders = timelines.enabled_folders(transaction, observation_keys)
        return self._write(folders)

    def generate(self, repository_key: int, checkout: str) -> list[Outcome]:
        """Write them all, from the whole history, which later updates then draw on too."""
        with self.store.writing() as transaction:
            settings = timelines.settings_of(transaction, repository_key)
            if settings.enabled is False:
                raise HistoryError("Timelines are switched off here. Run `claudemd enable` first.")
            if not self.dry_run:
                settings.since = None
                transaction.add(settings)
            folders = timelines.repository_folders(transaction, repository_key, checkout)
        return self._write(folders, whole_history=True)

    def clean(self, repository_key: int, checkout: str) -> list[Outcome]:
        with self.store.reading() as transaction:
            folders = timelines.repository_folders(transaction, repository_key, checkout)
        files = {
            *git_files.instruction_files(Path(checkout)),
            *(file for f in folders for file in _files_in(f)),
        }
        with self.store.lock("timelines"):
            outcomes = [
                self._rewrite(file, [], creates=False) for file in sorted(files) if _is_own_file(file)
            ]
        return [outcome for outcome in outcomes if outcome.action != "unchanged"]

    def withdraw(self, folders: Iterable[Folder]) -> list[Outcome]:
        """After conversations are forgotten, rewrite the timelines that exist, even where they are off."""
        with self.store.lock("timelines"), self.store.reading() as transaction:
            return [
                self._rewrite(
                    file, timelines.recent_activity(transaction, folder, since, ROWS), creates=False
                )
                for folder in folders
                for since in [timelines.settings_of(transaction, folder.repository_key).since]
                for file in _files_in(folder)
                if _is_own_file(file)
            ]

    def _write(self, folders: Mapping[Folder, bool], *, whole_history: bool = False) -> list[Outcome]:
        outcomes: list[Outcome] = []
        for (key, checkout), group in groupby(sorted(folders), key=lambda folder: folder[:2]):
            try:
                with self.store.lock("timelines"):
                    outcomes += self._write_checkout(
                        key, Path(checkout), {f: folders[f] for f in group}, whole_history
                    )
            except (OSError, HistoryError) as error:
                outcomes.append(Outcome(Path(checkout), "failed", str(error)))
        return outcomes

    def _write_checkout(
        self, key: int, checkout: Path, folders: Mapping[Folder, bool], whole_history: bool
    ) -> Iterator[Outcome]:
        with self.store.reading() as transaction:
            settings = timelines.settings_of(transaction, key)
            since = None if whole_history else settings.since
            activity = {
                folder: timelines.recent_activity(transaction, folder, since, ROWS) for folder in folders
            }
        name, excludes = settings.file_name, settings.excludes.splitlines()
        refusals = {folder: placement.refusal(checkout, folder.path, name, excludes) for folder in folders}
        allowed = [folder.path for folder in folders if not refusals[folder]]
        ignored = git_files.ignored_folders(checkout, allowed) if allowed else set()
        for folder, edited in folders.items():
            file = checkout / folder.path / name
            if reason := refusals[folder] or ("git ignores it" if folder.path in ignored else None):
                yield from [Outcome(file, "skipped", reason)] if edited else []
            elif activity[folder] and (edited or file.exists()):
                yield self._rewrite(file, activity[folder], creates=edited)

    def _rewrite(self, file: Path, activity: list[Activity], *, creates: bool) -> Outcome:
        """With no activity, the block is taken out, and a file that held nothing else is deleted."""
        try:
            existed = file.exists()
            old = file.read_bytes() if existed else b""
            if not creates and not splicing.has_block(old):
                return Outcome(file, "unchanged")
            new = splicing.with_block(old, render(activity)) if activity else splicing.without_block(old)
            if new == old:
                return Outcome(file, "unchanged")
            if not activity and not new.strip() and not _is_linked_to(file):
                if not self.dry_run:
                    file.unlink()
                return Outcome(file, "deleted")
            if not self.dry_run:
                replace_file(file, new)
        except (OSError, splicing.UnclearFileError) as error:
            return Outcome(file, "failed", getattr(error, "strerror", None) or str(error))
        return Outcome(file, "cleaned" if not activity else "updated" if existed else "created")


def _files_in(folder: Folder) -> list[Path]:
    return [
        Path(folder.checkout, folder.path, name)
        for name in TIMELINE_FILES
        if ".git" not in folder.path.split("/")
    ]


def _is_own_file(file: Path) -> bool:
    """Not reached through a link that leaves its folder."""
    return file.is_file() and file.resolve().parent == file.parent


def _is_linked_to(file: Path) -> bool:
    return any(file.with_name(name).is_symlink() for name in TIMELINE_FILES)
