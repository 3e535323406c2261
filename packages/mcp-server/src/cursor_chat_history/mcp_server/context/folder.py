"""The folder of context files. It keeps the 50 most recently used, for 7 days."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

from cursor_chat_history.mcp_server.context.markdown import as_markdown
from cursor_chat_history.store.answers.base import Answer
from cursor_chat_history.store.answers.conversations import WholeConversation
from cursor_chat_history.store.atomic_files import OWNER_ONLY, replace_file
from cursor_chat_history.store.errors import HistoryError
from cursor_chat_history.store.locations import context_folder

MOST_FILES = 50
KEPT_SECONDS = 7 * 86_400


class FileStats(Answer):
    message_count: int
    total_lines: int
    file_size: str
    code_block_count: int


class ContextFile(Answer):
    file_path: str
    stats: FileStats
    guidance: str


def file_stem(conversation_id: str) -> str:
    """The id, with whatever could leave the folder, or that Windows forbids, written as %XX."""
    name = quote(conversation_id, safe="" if os.name == "nt" else ":")
    return name if len(name) <= 200 else f"{name[:150]}-{sha256(name.encode()).hexdigest()[:16]}"


def write_context_file(whole: WholeConversation) -> ContextFile:
    path, content = _path(whole.conversation.conversation_id), as_markdown(whole).encode()
    try:
        for folder in (path.parents[2], path.parents[1], path.parent):
            folder.mkdir(mode=0o700, exist_ok=True)
        if path.is_symlink():
            path.unlink()
        replace_file(path, content, OWNER_ONLY)
    except OSError as error:
        raise HistoryError(
            f"Cannot write {path}: {error.strerror}. Use summaryOnly, or search for excerpts."
        ) from error
    _tidy(path)
    size = f"{len(content)}B" if len(content) < 1024 else f"{len(content) / 1024:.1f}KB"
    stats = FileStats(
        message_count=len(whole.messages),
        total_lines=content.count(b"\n"),
        file_size=size,
        code_block_count=whole.code_block_count,
    )
    guidance = "Grep the file, or read it in parts. A messageNumber N is under the heading `## Message N`."
    return ContextFile(file_path=str(path), stats=stats, guidance=guidance)


def remove_context_files(conversation_ids: Iterable[str]) -> None:
    for conversation_id in conversation_ids:
        _path(conversation_id).unlink(missing_ok=True)


def _path(conversation_id: str) -> Path:
    return Path(context_folder(), f"{file_stem(conversation_id)}.md")


def _tidy(newest: Path) -> None:
    used = {}
    for file in set(newest.parent.glob("*.md")) - {newest}:
        with suppress(OSError):  # another server may be tidying too
            used[file] = file.stat().st_mtime
    for rank, file in enumerate(sorted(used, key=used.__getitem__, reverse=True), start=2):
        if rank > MOST_FILES or used[file] < time.time() - KEPT_SECONDS:
            with suppress(OSError):
                file.unlink()
