"""The lock that lets one of our installers run at a time."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from filelock import FileLock

from cursor_chat_history.store.disk import OWNER_ONLY, home_folder


def install_lock(*, dry_run: bool = False) -> AbstractContextManager[object]:
    """Make the lock to hold from the making of a plan until it has been applied.

    A plan holds whole files, so it would undo whatever was written since it read them. Never ask or page
    while holding this. A dry run writes nothing, and takes no lock.
    """
    if dry_run:
        return nullcontext()
    # Beside the manifest, since installers that use different stores still share the agents' settings.
    folder = Path(home_folder())
    folder.mkdir(mode=0o700, exist_ok=True)
    return FileLock(folder / "install.lock", mode=OWNER_ONLY)
