"""Where each reader looked, what it found and what it skipped."""

from collections.abc import Iterator

from cursor_chat_history.hooks.doctor.findings import Finding
from cursor_chat_history.readers.contract import Reader
from cursor_chat_history.readers.registry import READERS
from cursor_chat_history.store.database import Store, Transaction
from cursor_chat_history.store.recording import repositories, sources
from cursor_chat_history.store.text.words import counted

_UPGRADE = (
    "Its format may have changed. Upgrade cursor-chat-history-mcp, and report it if that does not help."
)
_SILENT_IN_A_ROW = 3


def check_sources(store: Store) -> Iterator[Finding]:
    with store.reading() as transaction:
        last = sources.last_reads(transaction)
        for reader in READERS:
            yield _check(transaction, reader, last[reader.name].problems if reader.name in last else [])
        if homeless := repositories.homeless_workspaces(transaction):
            remedy = "For a project on another machine or in a container, run `sync` in a local clone of it."
            summary = f"{counted(len(homeless), 'project folder')} in no git repository here"
            yield Finding("Projects", "warning", summary, homeless[:5], remedy)


def _check(transaction: Transaction, reader: Reader, problems: list[str]) -> Finding:
    held = sources.contents(transaction, reader.name)
    details = [f"looked in {place}" for place in reader.places()]
    details += [f"skipped {count:,}: {reason}" for reason, count in held.skipped.most_common()]
    summary = f"{counted(held.conversations, 'conversation')}, {counted(held.messages, 'message')}"
    if problems:
        remedy = f"Check that the file is readable, and run `sync` again. If it is: {_UPGRADE}"
        return Finding(
            reader.label, "broken", f"{summary}; some cannot be read", details + problems[:10], remedy
        )
    if (held.skipped and not held.messages) or held.silent_lately >= _SILENT_IN_A_ROW:
        return Finding(
            reader.label, "broken", f"{summary}; its newest records yield no messages", details, _UPGRADE
        )
    if held.silent:
        return Finding(
            reader.label, "warning", f"{summary}; {held.silent} more gave no messages", details, _UPGRADE
        )
    return Finding(
        reader.label,
        "ok" if held.conversations else "absent",
        summary if held.conversations else "no history",
        details,
    )
