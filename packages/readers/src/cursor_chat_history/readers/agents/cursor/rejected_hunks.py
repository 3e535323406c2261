"""Taking out of a chat's edits the hunks that the user rejected when they reviewed a file."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from cursor_chat_history.readers.agents.cursor import wire
from cursor_chat_history.readers.formats.patches import edit_from_texts
from cursor_chat_history.store import Edit, Message


def rejected_hunks(reviews: Iterable[wire.Review]) -> list[tuple[str, str]]:
    """Give the old and the new text of each."""
    rejected = dict.fromkeys(
        ("\n".join(hunk.removed_lines), "\n".join(hunk.added_lines))
        for review in reviews
        for hunk in review.fates
        if hunk.fate == "rejected"
    )
    return list(rejected)


def drop_rejected_hunks(messages: Sequence[Message], rejected: Sequence[tuple[str, str]]) -> None:
    """Remove each hunk's lines from the one file whose edits have them all. If several do, none changes."""
    if not rejected:
        return
    edits_by_file = defaultdict(list)
    for message in messages:
        for edit in message.edits:
            edits_by_file[edit.path].append(edit)
    with_lines = [message for message in messages if _has_lines(message)]

    for old, new in rejected:
        hunk = edit_from_texts("", old, new)
        holders = [edits for edits in edits_by_file.values() if _hold(edits, hunk)]
        if len(holders) == 1:
            _take_out(holders[0], hunk)

    for message in with_lines:
        if not _has_lines(message):
            message.edits = ()
            message.failed = True


def _has_lines(message: Message) -> bool:
    return any(line.strip() for edit in message.edits for line in (*edit.added, *edit.removed))


def _counted(lines: Iterable[str]) -> Counter[str]:
    """Some of Cursor's diffs pad their lines, so they are compared without the space around them."""
    return Counter(filter(None, map(str.strip, lines)))


def _hold(edits: Sequence[Edit], hunk: Edit) -> bool:
    added = _counted(line for edit in edits for line in edit.added)
    removed = _counted(line for edit in edits for line in edit.removed)
    return _counted(hunk.added) <= added and _counted(hunk.removed) <= removed


def _take_out(edits: Sequence[Edit], hunk: Edit) -> None:
    """A hunk may be the work of several edits. Of two that each made all of it, the later was a new try."""
    makers = [edit for edit in edits if _hold([edit], hunk)][:1] or edits
    added = _counted(hunk.added)
    removed = _counted(hunk.removed)
    for edit in makers:
        edit.added = _using_up(added, edit.added)
        edit.removed = _using_up(removed, edit.removed)


def _using_up(unwanted: Counter[str], lines: Iterable[str]) -> list[str]:
    """The lines that are left when each of `unwanted` has cancelled one."""
    kept = []
    for line in lines:
        if unwanted[line.strip()]:
            unwanted[line.strip()] -= 1
        else:
            kept.append(line)
    return kept
