"""How many of a file's lines each conversation wrote, as the file is now. It needs no blame."""

from collections import defaultdict

from cursor_chat_history.linker.lines.fates import Fates
from cursor_chat_history.store import Store
from cursor_chat_history.store.links import FileAction, FileMatch, lines_of_files
from cursor_chat_history.store.text import checksum_of, is_distinctive

PresentLines = dict[int, dict[int, list[str]]]
"""The lines by their conversation's key, and then by the number of the message that wrote them."""


def present_lines(
    store: Store, fates: Fates | None, match: FileMatch, texts: list[str], uncommitted: dict[str, FileAction]
) -> PresentLines:
    """A line goes to its latest writer in this checkout's history."""
    writers: dict[str, tuple[int, int]] = {}
    if fates and match.repository_key:
        linked = lines_of_files(store, match.repository_key, list(match.paths))
        merged = fates.in_history({lines.commit_hash for lines in linked})
        for lines in linked:
            if lines.commit_hash in merged:
                writers |= dict.fromkeys(lines.checksums, (lines.conversation_key, lines.message_number))
    for line, edit in uncommitted.items():
        writers[checksum_of(line)] = edit.conversation_key, edit.message_number or 0
    present: PresentLines = defaultdict(lambda: defaultdict(list))
    for text in filter(is_distinctive, texts):
        if checksum_of(text) in writers:
            key, number = writers[checksum_of(text)]
            present[key][number].append(text)
    return present
