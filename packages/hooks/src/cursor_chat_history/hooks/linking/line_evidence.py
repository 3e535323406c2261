"""`lines`: lines that the conversation added or removed are in the commit's diff of that file."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from cursor_chat_history.hooks.linking.case import FileCase
from cursor_chat_history.hooks.linking.score import CLOCK_SLACK_MS
from cursor_chat_history.store.queries.link_evidence import Work
from cursor_chat_history.store.text.code_lines import Lines, Side

_SURE_LINES = 3
_LANDED_SHARE = 1 / 3


def by_precedence(work: Iterable[Work], authored_at: int) -> list[Work]:
    """The latest writer before the commit comes first. Later ones can only have been amended in."""
    return sorted(
        work,
        key=lambda w: (
            w.time > authored_at + CLOCK_SLACK_MS,
            -w.time,
            -(w.message_number or 0),
            w.conversation_id,
        ),
    )


def writers(file: FileCase, authored_at: int) -> dict[Work, int]:
    """How many of the file's telling lines each edit accounts for. A line has one writer."""
    if (diff := file.lines) is None:
        return {}
    edits = by_precedence((w for w in file.work if w.has_text or w.kind == "delete"), authored_at)
    added = _share_out(
        diff.added.telling,
        edits,
        lambda edit, line: _is_spent(file, edit, line, lambda lines: lines.added),
        lambda edit, lines: lines & edit.lines.added.all,
        lambda edit, lines: filter(edit.lines.added.holds_rewrapped, lines),
        lambda edit, lines: filter(edit.lines.changed_words_in, lines) if _replaces_words(edit, diff) else (),
    )
    landed = {key for key in {edit.conversation_key for edit in edits} if _landed(file, key, added)}
    removed = _share_out(
        diff.removed.telling,
        [edit for edit in edits if edit.conversation_key in landed],
        lambda edit, line: _is_spent(file, edit, line, lambda lines: lines.removed),
        lambda edit, lines: (
            lines if edit.kind == "delete" and file.deleted else lines & edit.lines.removed.all
        ),
    )
    counts = {
        edit: len(added[edit]) + len(removed[edit]) for edit in edits if edit.conversation_key in landed
    }
    return {edit: count for edit, count in counts.items() if count}


def _share_out(
    lines: frozenset[str],
    edits: list[Work],
    is_spent: Callable[[Work, str], bool],
    *ways_to_match: Callable[[Work, set[str]], Iterable[str]],
) -> dict[Work, set[str]]:
    """Every edit gets its exact matches before any gets a looser one."""
    left = set(lines)
    shares: dict[Work, set[str]] = defaultdict(set)
    for matches in ways_to_match:
        for edit in edits:
            taken = {line for line in matches(edit, left) if not is_spent(edit, line)}
            shares[edit] |= taken
            left -= taken
    return shares


def _replaces_words(edit: Work, diff: Lines) -> bool:
    """The commit took out the words that the edit took out, and lacked those that it put in."""
    before = diff.removed.unbroken
    is_small = len(edit.lines.added.all) <= 2
    return (
        is_small
        and all(old in before for old in edit.lines.removed.all)
        and edit.lines.added.unbroken not in before
    )


def _is_spent(file: FileCase, edit: Work, line: str, side: Callable[[Lines], Side]) -> bool:
    """An ancestor made after the edit already has the line, so somebody has written it again."""
    return any(
        change.lines and line in side(change.lines).unbroken
        for change in file.earlier
        if edit.time <= change.authored_at + CLOCK_SLACK_MS and not edit.undated
    )


def _landed(file: FileCase, conversation_key: int, added: dict[Work, set[str]]) -> bool:
    """Whether a conversation's work on the file is in the commit, rather than a line or two by chance.

    Whoever discards an edit and writes their own replaces the same old lines, and may need the same import.
    """
    own = [work for work in file.work if work.conversation_key == conversation_key]
    matched = sum(len(added[edit]) for edit in own)
    if matched >= _SURE_LINES:
        return True
    for edit in own:
        taken_back = (w.lines.removed.all for w in file.work if w.time >= edit.time and w is not edit)
        committed = (change.lines.added.all for change in file.earlier if change.lines)
        standing = edit.lines.added.telling.difference(*taken_back, *committed)
        wrote_nothing = not edit.lines.added.telling and (edit.lines.removed.all or edit.kind == "delete")
        if wrote_nothing or (added[edit] and len(added[edit]) >= _LANDED_SHARE * len(standing)):
            return True
    return False
