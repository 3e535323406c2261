"""Who wrote the lines that are not committed yet. They are weighed as a commit's would be."""

from collections import Counter
from collections.abc import Sequence

from cursor_chat_history.linker.attribution.case import EarlierChange, FileCase
from cursor_chat_history.linker.attribution.line_evidence import writers
from cursor_chat_history.store import Store
from cursor_chat_history.store.links import FileAction, FileMatch, latest_edits, lines_of_files
from cursor_chat_history.store.text import Lines
from cursor_chat_history.store.times import END_OF_TIME_MS

_EDITS_TRIED = 200


def uncommitted_writers(
    store: Store, match: FileMatch, path: str, on_disk: Sequence[str], committed: Sequence[str]
) -> dict[str, FileAction]:
    """Give the edit behind each distinctive line that the last commit lacks, by the line without layout."""
    new = Counter(on_disk) - Counter(committed)
    if not new:
        return {}
    added = "\n".join(line for line in on_disk if line in new)
    removed = "\n".join(Counter(committed) - Counter(on_disk))
    own_files = [key for key, is_direct in match.files.items() if is_direct]
    edits = [edit.seen_against(added, removed) for edit in latest_edits(store, own_files, limit=_EDITS_TRIED)]
    linked = lines_of_files(store, match.repository_key, [path]) if match.repository_key else []
    earlier = [
        EarlierChange(lines.committed_at, Lines.in_file(path, "\n".join(committed), ""))
        for lines in linked[-1:]
    ]
    file = FileCase(path, False, Lines.in_file(path, added, removed), edits, earlier)
    return {line: edit for edit, share in writers(file, END_OF_TIME_MS).items() for line in share.added}
