"""Rewriting one timeline's file."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

from cursor_chat_history.claudemd.blocks import splicing
from cursor_chat_history.claudemd.blocks.marks import TIMELINE_FILES
from cursor_chat_history.claudemd.blocks.parsing import read_block
from cursor_chat_history.claudemd.blocks.rendering import render
from cursor_chat_history.claudemd.blocks.rows import Row
from cursor_chat_history.store.disk import replace_file


class Outcome(NamedTuple):
    path: Path
    action: Literal["created", "updated", "unchanged", "cleaned", "deleted", "skipped", "postponed", "failed"]
    reason: str = ""


def rewrite(
    file: Path, choose: Callable[[list[Row]], list[Row]] | None, *, creates: bool, dry_run: bool
) -> Outcome:
    """`choose` takes the rows that are there. With none left the block goes, and so may the file."""
    try:
        existed = file.exists()
        old = file.read_bytes() if existed else b""
        if not creates and not splicing.block_of(old):
            return Outcome(file, "unchanged")
        rows = []
        if choose:
            block = read_block(old)
            rows = choose(block.rows)
            if rows == block.rows and not block.has_conflict:
                return Outcome(file, "unchanged")
        new = splicing.with_block(old, render(rows)) if rows else splicing.without_block(old)
        if not rows and not new.strip() and not _is_linked_to(file):
            if not dry_run:
                file.unlink()
            return Outcome(file, "deleted")
        if not dry_run:
            replace_file(file, new)
    except (OSError, splicing.UnclearFileError) as error:
        return Outcome(file, "failed", getattr(error, "strerror", None) or str(error))
    if not rows:
        return Outcome(file, "cleaned")
    return Outcome(file, "updated" if existed else "created")


def has_conflict(file: Path) -> bool:
    return b"\n<<<<<<<" in file.read_bytes()


def timeline_files(checkout: Path, folder: str) -> list[Path]:
    """Those of the folder's files that may hold a block."""
    if ".git" in folder.split("/"):
        return []
    return list(filter(is_own_file, (checkout / folder / name for name in TIMELINE_FILES)))


def is_own_file(file: Path) -> bool:
    """Not reached through a link that leaves its folder."""
    return file.is_file() and file.resolve().parent == file.parent


def _is_linked_to(file: Path) -> bool:
    return any(file.with_name(name).is_symlink() for name in TIMELINE_FILES)
