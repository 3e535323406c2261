"""What a user does with one checkout's timelines: switch them on and off, write them all, remove them."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

from cursor_chat_history.claudemd.blocks.marks import TIMELINE_FILES, TimelineFile
from cursor_chat_history.claudemd.writing import files
from cursor_chat_history.claudemd.writing.checkout import CheckoutTimelines
from cursor_chat_history.claudemd.writing.files import Outcome
from cursor_chat_history.claudemd.writing.git_facts import GitFacts
from cursor_chat_history.store import HistoryError, InvalidInputError, Store
from cursor_chat_history.store.disk import replace_file
from cursor_chat_history.store.observations import (
    Folder,
    Need,
    PublishingSettings,
    observed_paths,
    publishing_settings,
    save_publishing_settings,
)
from cursor_chat_history.store.times import now_ms


@dataclass(frozen=True)
class Timelines:
    store: Store
    repository_key: int
    git: GitFacts

    @property
    def settings(self) -> PublishingSettings:
        chosen = publishing_settings(self.store, self.repository_key)
        return chosen or PublishingSettings(
            self.repository_key,
            enabled=None,
            file_name="CLAUDE.md",
            excludes=[],
            since=now_ms(),
            whole_history=False,
        )

    def enable(
        self, file_name: TimelineFile | None = None, excludes: Sequence[str] | None = None
    ) -> PublishingSettings:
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
        save_publishing_settings(self.store, settings)
        return settings

    def disable(self) -> None:
        save_publishing_settings(self.store, self.settings._replace(enabled=False))

    def generate(self, *, dry_run: bool = False) -> list[Outcome]:
        """Write them all from the whole history, which later updates then draw on too."""
        settings = self.settings._replace(whole_history=True)
        if settings.enabled is False:
            raise HistoryError("Timelines are switched off here. Run `claudemd enable` first.")
        operation = self.git.operation_under_way()
        with self.store.lock("timelines"):
            writer = CheckoutTimelines(self.store, settings, self.git, dry_run)
            outcomes = {outcome.path: outcome for outcome in writer.settle_conflicts()}
            if operation and not outcomes:
                raise HistoryError(
                    f"Git is in the middle of {operation} here. Finish it, and run this again."
                )
            if operation:
                return list(outcomes.values())
            for _, outcome in writer.write(self._every_folder()):
                outcomes.setdefault(outcome.path, outcome)
        if not dry_run:
            save_publishing_settings(self.store, settings)
        return list(outcomes.values())

    def clean(self, *, dry_run: bool = False) -> list[Outcome]:
        """Remove our blocks, and the files that held nothing else."""
        found = set(filter(files.is_own_file, self.git.files_named(TIMELINE_FILES)))
        for folder in self._every_folder():
            found.update(files.timeline_files(Path(self.git.top), folder.path))
        with self.store.lock("timelines"):
            outcomes = [files.rewrite(file, None, creates=False, dry_run=dry_run) for file in sorted(found)]
        return [outcome for outcome in outcomes if outcome.action != "unchanged"]

    def _every_folder(self) -> dict[Folder, Need]:
        """Only an edit creates a file."""
        needs: dict[Folder, Need] = {}
        for path, modified in observed_paths(self.store, self.repository_key).items():
            folder = Folder(self.repository_key, self.git.top, posixpath.dirname(path))
            needs[folder] = Need.CREATE if modified else needs.get(folder, Need.UPDATE)
        return dict(sorted(needs.items()))


def _keep_out_of_git(git_dir: Path, name: str) -> None:
    exclude = git_dir / "info" / "exclude"
    content = exclude.read_bytes() if exclude.exists() else b""
    if name.encode() in content.splitlines():
        return
    if content and not content.endswith(b"\n"):
        content += b"\n"
    exclude.parent.mkdir(exist_ok=True)
    replace_file(exclude, content + f"{name}\n".encode())
