"""Context files: whole conversations, written as Markdown for an agent to read or grep.

Their folder keeps the 50 most recently used, for 7 days.
"""

import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from cursor_chat_history.store import HistoryError, WholeConversation
from cursor_chat_history.store.paths import OWNER_ONLY, home_folder, replace_file
from cursor_chat_history.store.results import Answer

_MAX_FILES = 50
_KEPT_SECONDS = 7 * 86_400


class FileStats(Answer):
    message_count: int
    total_lines: int
    file_size: str
    code_block_count: int


class ContextFile(Answer):
    file_path: str
    stats: FileStats
    guidance: str


def context_folder() -> Path:
    return Path(home_folder(), "context", "conversations")


def write_context_file(whole: WholeConversation) -> ContextFile:
    """Write a conversation's file, which only the user can read, and describe it for the agent."""
    from cursor_chat_history.linker.transfer.markdown import (
        as_markdown,  # the server's handshake need not wait for it
    )

    path = _file_path(whole.conversation.conversation_id)
    content = as_markdown(whole, with_outline=True).encode()
    try:
        for folder in (path.parents[2], path.parents[1], path.parent):
            folder.mkdir(mode=0o700, exist_ok=True)
        if path.is_symlink():
            path.unlink()
        replace_file(path, content, OWNER_ONLY)
    except OSError as error:
        raise HistoryError(
            f"Cannot write {path}: {error.strerror}. Give fromMessage and toMessage instead."
        ) from error
    _remove_old_files(path)
    size = f"{len(content)}B" if len(content) < 1024 else f"{len(content) / 1024:.1f}KB"
    stats = FileStats(
        message_count=len(whole.messages),
        total_lines=content.count(b"\n"),
        file_size=size,
        code_block_count=whole.code_block_count,
    )
    guidance = (
        "The outline at its top gives each turn's line. A messageNumber N is under `## Message N`. "
        "If you cannot open it, give fromMessage and toMessage."
    )
    return ContextFile(file_path=str(path), stats=stats, guidance=guidance)


def remove_context_files(conversation_ids: Iterable[str]) -> None:
    """Delete the files of these conversations, where there are any."""
    for conversation_id in conversation_ids:
        _file_path(conversation_id).unlink(missing_ok=True)


def _file_path(conversation_id: str) -> Path:
    from cursor_chat_history.linker.transfer.export import file_stem

    return context_folder() / f"{file_stem(conversation_id)}.md"


def _remove_old_files(newest: Path) -> None:
    """Delete the files that are too old or too many, but never `newest`."""
    used = {}
    for file in set(newest.parent.glob("*.md")) - {newest}:
        with suppress(OSError):  # another server may be tidying too
            used[file] = file.stat().st_mtime
    for rank, file in enumerate(sorted(used, key=used.__getitem__, reverse=True), start=2):
        if rank > _MAX_FILES or used[file] < time.time() - _KEPT_SECONDS:
            with suppress(OSError):
                file.unlink()
