"""Describing teammates' conversations in the same models as the user's own."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from cursor_chat_history.linker.linking.evidence import SURE_LINES, is_import
from cursor_chat_history.linker.teammates import (
    checksums_elsewhere,
    quotes_of,
    shared_row,
)
from cursor_chat_history.linker.tracing.shared_writers import SharedLines
from cursor_chat_history.linker.why.results import FileConversation
from cursor_chat_history.store import Evidence, LinkedConversation, LinkRow, Reason, Store
from cursor_chat_history.store.checksums import checksum_of, line_without_layout
from cursor_chat_history.store.words import counted


def by_conversation(found: Sequence[SharedLines]) -> list[list[SharedLines]]:
    """Group lines by their conversation, with the most first, both among the groups and within each."""
    groups: dict[str, list[SharedLines]] = defaultdict(list)
    for lines in sorted(found, key=lambda lines: -len(lines.checksums)):
        groups[lines.part.conversation_id].append(lines)
    return sorted(groups.values(), key=lambda group: -_line_count(group))


def shared_elsewhere(
    store: Store, repository_key: int, paths: Collection[str], texts: Mapping[int, str]
) -> set[int]:
    """Pick the lines of a file that may have been moved from a teammate's work on another, by number.

    Following a line takes time, so those that are alike by chance are left out.
    """
    checksums = {number: checksum_of(text) for number, text in texts.items()}
    telling = {
        checksums[number] for number, text in texts.items() if not is_import(line_without_layout(text))
    }
    found = set()
    for written in checksums_elsewhere(store, repository_key, paths) if telling else ():
        count = len(telling.intersection(written))
        if count >= SURE_LINES or count * 2 > len(written):
            found.update(written)
    return {number for number, checksum in checksums.items() if checksum in found}


def as_linked_conversation(
    store: Store, group: Sequence[SharedLines], commit_hash: str, total_lines: int
) -> LinkedConversation:
    """Describe one conversation's lines as an item of a commit's answer."""
    row = shared_row([lines.part for lines in group])
    matched = _line_count(group)
    where = (
        row.captured_files[0] if len(row.captured_files) == 1 else counted(len(row.captured_files), "file")
    )
    explanation = f"This conversation worked on {where} for the commit, and left no lines to compare."
    if matched:
        added = counted(total_lines, "added line")
        explanation = f"This conversation wrote {matched:,} of the commit's {added}, in {where}."
    link = LinkRow(
        conversation_id=row.conversation_id,
        commit_hash=commit_hash,
        matched_files=row.captured_files,
        confidence=round(matched / total_lines, 4) if matched else 0,
        status="shared",
        created_at=row.updated_at,
        evidence=Evidence(
            kind="lines" if matched else "files",
            matched_lines=matched,
            total_lines=total_lines,
            message_numbers=[],
        ),
        explanation=explanation,
    )
    return LinkedConversation(conversation=row, link=link, reasons=_reasons(store, group))


def as_file_conversation(store: Store, group: Sequence[SharedLines]) -> FileConversation:
    """Describe one conversation's lines as an item of a file's answer."""
    parts = [lines.part for lines in group]
    row = shared_row(parts)
    present = _line_count(group)
    if any(part.checksums for part in parts):
        # One that moved lines has none to count, and is given only while they are there.
        row.fate = "present" if present or any(part.is_moved for part in parts) else "replaced"
    return FileConversation(
        conversation=row,
        relevance="direct",
        edited=True,
        lines_present=present,
        reasons=_reasons(store, group),
    )


def _line_count(group: Sequence[SharedLines]) -> int:
    return sum(len(lines.checksums) for lines in group)


def _reasons(store: Store, group: Sequence[SharedLines]) -> list[Reason]:
    return quotes_of(store, group[0].part)
