"""Where each reader looked, what it found and what it skipped."""

from collections.abc import Iterator

from cursor_chat_history.hooks.doctor import Finding
from cursor_chat_history.linker import History, SourceReport
from cursor_chat_history.store.text import counted

_UPGRADE = (
    "Its format may have changed. Upgrade cursor-chat-history-mcp, and report it if that does not help."
)
_SILENT_IN_A_ROW = 3


def check_sources(history: History) -> Iterator[Finding]:
    yield from map(_check, history.sources())
    workspaces = history.workspaces_in_no_repository()
    if workspaces:
        remedy = "For a project on another machine or in a container, run `sync` in a local clone of it."
        summary = f"{counted(len(workspaces), 'project folder')} in no git repository here"
        yield Finding("Projects", "warning", summary, workspaces[:5], remedy)


def _check(source: SourceReport) -> Finding:
    held = source.contents
    details = [f"looked in {place}" for place in source.places]
    details += [f"skipped {count:,}: {reason}" for reason, count in held.skipped.most_common()]
    summary = f"{counted(held.conversations, 'conversation')}, {counted(held.messages, 'message')}"
    if source.problems:
        remedy = f"Check that the file is readable, and run `sync` again. If it is: {_UPGRADE}"
        return Finding(
            source.label, "broken", f"{summary}; some cannot be read", details + source.problems[:10], remedy
        )
    if (held.skipped and not held.messages) or held.silent_lately >= _SILENT_IN_A_ROW:
        return Finding(
            source.label, "broken", f"{summary}; its newest records yield no messages", details, _UPGRADE
        )
    if held.silent:
        return Finding(
            source.label, "warning", f"{summary}; {held.silent} more gave no messages", details, _UPGRADE
        )
    if not held.conversations:
        return Finding(source.label, "absent", "no history", details)
    return Finding(source.label, "ok", summary, details)
