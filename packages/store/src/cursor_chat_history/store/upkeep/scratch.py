"""Folders beside the store for copies that last one command. One that is killed leaves its folder behind."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, TypeAlias

Purpose: TypeAlias = Literal["importing", "reviewing"]

_OWN_FILE: dict[Purpose, str] = {"importing": "links.sqlite", "reviewing": "quotes.txt"}


@contextmanager
def scratch_file(store: Path, purpose: Purpose) -> Iterator[Path]:
    """Name a file in a new folder that only the user can read, and where `forget` knows to look."""
    with TemporaryDirectory(prefix=f"{purpose}-", dir=store.parent, ignore_cleanup_errors=True) as folder:
        yield Path(folder, _OWN_FILE[purpose])


def remove_scratch_folders(store: Path, purpose: Purpose) -> None:
    """The store may have been put in a folder of the user's, so a name alone is not trusted."""
    for folder in store.parent.glob(f"{purpose}-????????"):
        if (folder / _OWN_FILE[purpose]).exists():
            shutil.rmtree(folder)
