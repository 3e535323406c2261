"""Notes that hooks leave for sync: a file each, so no hook waits for a lock or needs the store to open."""

import os
import time

from cursor_chat_history.store.paths import beside_store

_NOTE = ".json"
_DRAFT = ".draft"
_ABANDONED_AFTER_NS = 60 * 10**9


def leave_note(agent: str, content: bytes) -> None:
    """Put a note in the inbox, whole or not at all. Git's hooks count as an agent's here."""
    folder = _inbox_folder()
    if not os.path.isdir(folder):
        os.makedirs(os.path.dirname(folder), 0o700, exist_ok=True)
        os.makedirs(folder, 0o700, exist_ok=True)
    name = os.path.join(folder, f"{time.time_ns()}-{os.urandom(4).hex()}-{agent}")
    try:
        with open(os.open(name + _DRAFT, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as draft:
            draft.write(content)
        os.rename(name + _DRAFT, name + _NOTE)
    except OSError:
        discard(name + _DRAFT)
        raise


def waiting_notes() -> list[str]:
    """List the notes, oldest first. A draft whose hook was killed is among them, so it does not linger."""
    folder = _inbox_folder()
    if not os.path.isdir(folder):
        return []
    names = sorted(name for name in os.listdir(folder) if name[:19].isdigit())
    abandoned = time.time_ns() - _ABANDONED_AFTER_NS
    return [
        os.path.join(folder, name) for name in names if name.endswith(_NOTE) or int(name[:19]) < abandoned
    ]


def left_at_ms(note: str) -> int:
    """Tell when a note was left, from its path."""
    return int(os.path.basename(note)[:13])


def agent_of(note: str) -> str:
    return os.path.splitext(os.path.basename(note))[0].split("-", 2)[-1]


def discard(note: str) -> None:
    if os.path.exists(note):
        os.remove(note)


def mark_fired(agent: str) -> None:
    """Record that an agent ran our hook just now, as the time of an empty file."""
    marker = beside_store(f"{agent}.fired")
    os.close(os.open(marker, os.O_WRONLY | os.O_CREAT, 0o600))
    os.utime(marker)


def last_fired() -> dict[str, float]:
    """Tell when each agent last ran our hook, in epoch seconds."""
    folder, prefix = os.path.split(beside_store(""))
    if not os.path.isdir(folder):
        return {}
    return {
        entry.name.removeprefix(prefix).removesuffix(".fired"): entry.stat().st_mtime
        for entry in os.scandir(folder)
        if entry.name.startswith(prefix) and entry.name.endswith(".fired")
    }


def _inbox_folder() -> str:
    return beside_store("inbox")
