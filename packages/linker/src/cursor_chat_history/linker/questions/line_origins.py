"""What is known of each run of lines: who wrote it and why, or else how little is known."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from cursor_chat_history.linker.lines.writers import Origin
from cursor_chat_history.linker.questions.explaining import explain_edit, explain_message
from cursor_chat_history.linker.questions.functions import indent_of
from cursor_chat_history.linker.reasons import Subject
from cursor_chat_history.store import Store
from cursor_chat_history.store.answers import LineOrigin
from cursor_chat_history.store.links import StoredLink, last_action_on, links_to
from cursor_chat_history.store.sharing import SharedPart, quotes_of
from cursor_chat_history.store.text import is_distinctive

_AROUND = 5


def line_origins(
    store: Store, origins: Mapping[int, Origin], texts: Sequence[str], keywords: Sequence[str] = ()
) -> list[LineOrigin]:
    """Explain each line. Neighbouring lines with the same origin come as one."""

    def identity(number: int) -> tuple[object, ...]:
        origin = origins[number]
        return origin.place and origin.place.commit_hash, origin.edit and origin.edit.edit_key, origin.shared

    runs = (list(run) for _, run in groupby(sorted(origins), key=identity))
    return [_explained(store, origins[run[0]], run, texts, keywords) for run in runs]


def _explained(
    store: Store, origin: Origin, run: list[int], texts: Sequence[str], keywords: Sequence[str]
) -> LineOrigin:
    these = "this line" if len(run) == 1 else "these lines"
    explained = LineOrigin(
        start_line=run[0],
        end_line=run[-1],
        # Agents delete their history, and other people have their own. So we never know that there was none.
        explanation=f"No conversation that wrote {these} was found on this machine.",
        commit_hash=origin.place.commit_hash if origin.place else None,
        conversation_id=None,
        carried_by=origin.carried_by or None,
    )
    lines = _with_surroundings(texts, run[0], run[-1])
    if origin.edit:
        explained.conversation_id = origin.edit.conversation_id
        state = "" if origin.place else ", not committed yet"
        explained.explanation = f"This conversation wrote {these}{state}."
        explained.turn, explained.reasons = explain_edit(store, origin.edit, lines, keywords)
    elif origin.shared:
        explained.explanation = f"This conversation wrote {these}."
        _add_shared(store, explained, origin.shared)
    elif origin.place:
        _add_link(store, explained, origin.place.commit_hash, origin.place.path, lines)
    if origin.was_there_before:
        explained.explanation += " It moved or indented older code, whose own conversation was not found."
    return explained


def _add_shared(store: Store, explained: LineOrigin, part: SharedPart) -> None:
    explained.conversation_id = part.conversation_id
    explained.shared_by = part.shared_by
    explained.reasons = quotes_of(store, part)


def _with_surroundings(texts: Sequence[str], start: int, end: int) -> list[str]:
    """Add a few lines on either side, and the outer lines of each block that holds them."""
    lines = list(texts[max(0, start - 1 - _AROUND) : end + _AROUND])
    depth = indent_of(texts[start - 1])
    for text in reversed(texts[: start - 1]):
        if indent_of(text) < depth and is_distinctive(text):
            depth = indent_of(text)
            lines.append(text)
    return lines


def _add_link(store: Store, explained: LineOrigin, commit_hash: str, path: str, lines: Sequence[str]) -> None:
    """A conversation may have changed the file in a way that left no lines, as a command does."""
    links = links_to(store, commit_hash)
    for link in links:
        number = last_action_on(store, link, path)
        if number:
            explained.conversation_id = link.conversation_id
            explained.explanation = (
                "This conversation changed the file for this commit, in a way that left no lines to compare."
            )
            subject = Subject(number, path, "\n".join(lines), "")
            explained.turn, explained.reasons = explain_message(store, link.conversation_key, subject)
            return
    for link in filter(_is_for_whole_commit, links):
        explained.conversation_id = link.conversation_id
        tie = "is linked to the commit by hand" if link.evidence == "manual" else "made the commit"
        explained.explanation += f" This one {tie}."
        return


def _is_for_whole_commit(link: StoredLink) -> bool:
    return link.evidence in ("commit", "manual")
