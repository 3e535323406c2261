"""Folders beside the store, for copies that last one command. A killed command leaves its folder behind."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, TypeAlias

_ScratchPurpose: TypeAlias = Literal["importing", "reviewing"]

_SCRATCH_NAMES: dict[_ScratchPurpose, str] = {"importing": "links.sqlite", "reviewing": "quotes.txt"}


@contextmanager
def scratch_file(store: Path, purpose: _ScratchPurpose) -> Iterator[Path]:
    """Name a file in a new folder that only the user can read, and where `forget` knows to look."""
    with TemporaryDirectory(prefix=f"{purpose}-", dir=store.parent, ignore_cleanup_errors=True) as folder:
        yield Path(folder, _SCRATCH_NAMES[purpose])


def remove_scratch_folders(store: Path, purpose: _ScratchPurpose) -> None:
    """Remove what killed commands left. The folder may be the user's, so a name alone is not trusted."""
    for folder in store.parent.glob(f"{purpose}-????????"):
        if (folder / _SCRATCH_NAMES[purpose]).exists():
            shutil.rmtree(folder)
