"""Which rows a folder's timeline has: those that it had, merged with ours."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from cursor_chat_history.claudemd.blocks.rendering import as_written
from cursor_chat_history.claudemd.blocks.rows import Row
from cursor_chat_history.claudemd.writing.presence import Presence
from cursor_chat_history.store.observations import Activity

ROWS = 10


@dataclass(frozen=True)
class Period:
    """From when turns have rows, in epoch milliseconds."""

    edits_since: int
    reading_since: int


def without_withdrawn(rows: Sequence[Row], activity: Sequence[Activity], retired: set[str]) -> list[Row]:
    """Without our own rows that were forgotten, undone or another project's."""
    if not rows:
        return []
    standing = {_row(item).digest for item in activity if _may_be_shown(item)}
    withdrawn = (retired | {_row(item).digest for item in activity}) - standing
    return [row for row in rows if row.digest not in withdrawn]


def merged(
    rows: Sequence[Row],
    activity: Sequence[Activity],
    period: Period,
    presence: Presence,
    committed_rows: Callable[[], Sequence[Row]],
) -> list[Row]:
    kept = _without_departed(rows, activity, presence, committed_rows)
    ours = [*_rows_of_edits(activity, period, presence), *_rows_of_reading(activity, period)]
    written = {row.digest: row for row in kept}
    ours = [written.get(row.digest) or as_written(row) for row in ours]
    return newest([*ours, *kept])


def newest(rows: Sequence[Row]) -> list[Row]:
    """Rows about reading only fill the places that edits leave. Within a minute, the order stays."""
    distinct = list({row.digest: row for row in rows}.values())
    by_time = sorted(distinct, key=lambda row: row.local_time, reverse=True)
    chosen = sorted(by_time, key=lambda row: row.is_about_reading)[:ROWS]
    return [row for row in by_time if row in chosen]


def _row(item: Activity) -> Row:
    return Row(item.local_time, item.type, item.title)


def _may_be_shown(item: Activity) -> bool:
    return item.is_of_this_project and not item.undone


def _without_departed(
    rows: Sequence[Row],
    activity: Sequence[Activity],
    presence: Presence,
    committed_rows: Callable[[], Sequence[Row]],
) -> list[Row]:
    """A file that git does not track keeps its rows when their work is discarded, or left on a branch."""
    own = {_row(item).digest: item for item in reversed(activity) if item.modified_here} if rows else {}
    departed = {row.digest for row in rows if row.digest in own and not presence.has(own[row.digest])}
    if departed:
        departed -= {row.digest for row in committed_rows()}
    return [row for row in rows if row.digest not in departed]


def _rows_of_edits(activity: Sequence[Activity], period: Period, presence: Presence) -> Iterator[Row]:
    # The turn that made a change and the turn that committed it can have one title.
    told: set[tuple[int, str]] = set()
    for item in activity:
        if len(told) == ROWS or item.time < period.edits_since:
            return
        story = (item.conversation_key, item.title)
        if item.modified_here and _may_be_shown(item) and story not in told and presence.has(item):
            told.add(story)
            yield _row(item)


def _rows_of_reading(activity: Sequence[Activity], period: Period) -> list[Row]:
    recent = (item for item in activity if item.time >= period.reading_since and item.in_this_checkout)
    return [_row(item) for item in recent if _row(item).is_about_reading and _may_be_shown(item)][:ROWS]
