"""Writing and removing the timelines of folders."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from cursor_chat_history.claudemd import files, git_files
from cursor_chat_history.claudemd.checkout import CheckoutTimelines
from cursor_chat_history.claudemd.files import Outcome
from cursor_chat_history.store.database import Store
from cursor_chat_history.store.errors import HistoryError
from cursor_chat_history.store.queries import timelines
from cursor_chat_history.store.queries.timelines import Folder
from cursor_chat_history.store.recording import timeline_backlog
from cursor_chat_history.store.recording.timeline_backlog import Duty


@dataclass(frozen=True)
class Timelines:
    store: Store
    dry_run: bool = False

    def write_owed(self) -> list[Outcome]:
        """Write the timelines that are behind. One that cannot be written now is still owed afterwards."""
        outcomes: list[Outcome] = []
        with self.store.lock("timelines"):
            with self.store.reading() as transaction:
                owed = timeline_backlog.owed(transaction)
            for (key, checkout), folders in groupby(sorted(owed), key=lambda folder: folder[:2]):
                try:
                    outcomes += self._pay(key, Path(checkout), {folder: owed[folder] for folder in folders})
                except (OSError, HistoryError) as error:
                    outcomes.append(Outcome(Path(checkout), "failed", str(error)))
        return outcomes

    def generate(self, repository_key: int, checkout: str) -> list[Outcome]:
        """Write them all, from the whole history, which later updates then draw on too."""
        top = Path(checkout)
        with self.store.reading() as transaction:
            settings = timelines.settings_of(transaction, repository_key)
        if settings.enabled is False:
            raise HistoryError("Timelines are switched off here. Run `claudemd enable` first.")
        settings.whole_history = True
        operation = git_files.operation_under_way(top)
        with self.store.lock("timelines"), self.store.reading() as transaction:
            writer = CheckoutTimelines(transaction, settings, top, self.dry_run)
            outcomes = {outcome.path: outcome for outcome in writer.settle_conflicts()}
            if operation and not outcomes:
                raise HistoryError(
                    f"Git is in the middle of {operation} here. Finish it, and run this again."
                )
            if operation:
                return list(outcomes.values())
            folders = timelines.repository_folders(transaction, repository_key, checkout)
            duties = {folder: Duty.CREATE if folders[folder] else Duty.UPDATE for folder in sorted(folders)}
            for _, outcome in writer.write(duties):
                outcomes.setdefault(outcome.path, outcome)
        if not self.dry_run:
            with self.store.writing() as transaction:
                transaction.merge(settings)
        return list(outcomes.values())

    def clean(self, repository_key: int, checkout: str) -> list[Outcome]:
        top = Path(checkout)
        with self.store.reading() as transaction:
            folders = timelines.repository_folders(transaction, repository_key, checkout)
        found = set(filter(files.is_own_file, git_files.instruction_files(top)))
        for folder in folders:
            found.update(files.timeline_files(top, folder.path))
        with self.store.lock("timelines"):
            outcomes = [
                files.rewrite(file, None, creates=False, dry_run=self.dry_run) for file in sorted(found)
            ]
        return [outcome for outcome in outcomes if outcome.action != "unchanged"]

    def _pay(self, repository_key: int, top: Path, duties: Mapping[Folder, Duty]) -> list[Outcome]:
        written: list[tuple[Folder, Outcome]] = []
        if (top / ".git").exists():
            if operation := git_files.operation_under_way(top):
                return [Outcome(top, "postponed", f"git is in the middle of {operation}")]
            with self.store.reading() as transaction:
                settings = timelines.settings_of(transaction, repository_key)
                allowed = duties if settings.enabled else dict.fromkeys(duties, Duty.WITHDRAW)
                written = list(CheckoutTimelines(transaction, settings, top, dry_run=False).write(allowed))
        failed = {folder for folder, outcome in written if outcome.action == "failed"}
        with self.store.writing() as transaction:
            timeline_backlog.settle(transaction, (item for item in duties.items() if item[0] not in failed))
        return [outcome for _, outcome in written]
