"""The answer of `why` for some lines in a terminal. Each conversation comes once, with all its lines."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from cursor_chat_history.cli.views.line_groups import LineGroup, groups_of
from cursor_chat_history.cli.views.terminal import Line, line
from cursor_chat_history.cli.views.why_parts import Parts, commit_line
from cursor_chat_history.store.words import counted, shortened

if TYPE_CHECKING:
    from cursor_chat_history.linker.why.results import FileContext, LineOrigin
    from cursor_chat_history.store import Reason

NOBODY_SAID_WHY = "Nobody said why, as far as we can tell."

_NOT_ITS_OWN = {
    "moved": "moved by ",
    "adjusted": "adjusted after ",
    "changed_file": "perhaps a command of ",
    "beside_command": "perhaps a command of ",
    "made_commit": "committed by ",
    "linked_by_hand": "in a commit of ",
}

_MOST_LISTED = 8
_REASONS_ALONE = 3
_REASONS_AMONG_OTHERS = 2
_MOST_COMMITS = 3


class LinesView:
    """Shows the conversations and commits behind some lines."""

    def __init__(self, parts: Parts, context: FileContext) -> None:
        self._parts = parts
        self._path = context.file_path
        self._origins = context.lines or []
        self._commits = {item.commit.commit_hash: item for item in context.commits}
        self._conversations = {
            item.conversation.conversation_id: item.conversation for item in context.conversations
        }

    def show(self, code: Sequence[str], most_explained: int | None) -> Iterator[Line]:
        """Show the code, and then who wrote it and why. Of many writers, the lesser get a line each."""
        if not self._origins:
            return
        numbers = range(self._origins[0].start_line, self._origins[-1].end_line + 1)
        yield from self._parts.code(self._path, numbers, code)
        groups = groups_of(self._origins)
        ranked = sorted(groups, key=lambda group: (not group.reasons(1), -group.size))
        count = most_explained or len(groups)
        for group in sorted(ranked[:count], key=lambda group: group.first_line):
            yield line()
            if len(groups) > 1:
                yield line((group.lines.capitalize(), "bold underline"))
            yield from self._group(group, is_alone=len(groups) == 1)
        yield from self._rest(ranked[count:])

    def _group(self, group: LineGroup, *, is_alone: bool) -> Iterator[Line]:
        """Show the reasons, the conversation and the commits. The longest run speaks for the others."""
        parts = self._parts
        origin = group.origins[0]
        most = _REASONS_ALONE if is_alone else _REASONS_AMONG_OTHERS
        reasons = group.reasons(None if parts.is_full else most)
        new = [reason for reason in reasons if parts.is_new(reason.passage)]
        yield from parts.reasons(new, origin.shared_by, is_spaced=is_alone)
        if origin.turn and not reasons:
            yield line((NOBODY_SAID_WHY, "yellow"))
            yield from [line()] if is_alone else ()
        if parts.is_full:
            yield from self._related(group, origin.shared_by)
        if origin.conversation_id:
            row = self._conversations[origin.conversation_id]
            yield parts.conversation(row)
            if is_alone or parts.is_full or origin.history_cut or origin.evidence != "wrote":
                yield line(origin.explanation, indent=2)
            if is_alone or parts.is_full or not reasons:
                yield from parts.turn(origin.turn, reasons, row)
            elif origin.turn:
                yield from parts.undone(origin.turn)
                yield parts.read_on_line(row, origin.turn, reasons)
        else:
            yield line(origin.explanation)
        yield from self._commits_of(group, reasons, is_brief=not (is_alone or parts.is_full))

    def _related(self, group: LineGroup, shared_by: str | None) -> Iterator[Line]:
        passages = (other for origin in group.origins for other in origin.related or ())
        new = [other for other in passages if self._parts.is_new("related", other.passage)]
        if new:
            yield line(("On the same subject:", "dim"))
            yield from self._parts.reasons(new, shared_by, indent=2)

    def _commits_of(self, group: LineGroup, reasons: Sequence[Reason], *, is_brief: bool) -> Iterator[Line]:
        hashes = list(filter(None, group.commit_hashes))
        shown = hashes if self._parts.is_full else hashes[:_MOST_COMMITS]
        for commit_hash in shown:
            yield commit_line(self._commits[commit_hash].commit)
            origins = [origin for origin in group.origins if origin.commit_hash == commit_hash]
            if self._parts.is_full or not (is_brief or len(hashes) > 1):
                yield from self._about_commit(commit_hash, origins, reasons)
        if len(hashes) > len(shown):
            yield line((f"… and {counted(len(hashes) - len(shown), 'more commit')}", "dim"))
        if not all(origin.is_committed for origin in group.origins):
            yield line(("Some are not committed yet" if hashes else "Not committed yet", "yellow"))

    def _about_commit(
        self, commit_hash: str, origins: Sequence[LineOrigin], reasons: Sequence[Reason]
    ) -> Iterator[Line]:
        item = self._commits[commit_hash]
        if self._parts.is_new(commit_hash):
            yield from self._parts.body(item.commit, reasons, with_co_authors=not origins[0].turn)
        for name in item.conversation_ids if not origins[0].conversation_id else ():
            yield self._parts.conversation(self._conversations[name], "Other parts of it: chat ", indent=2)
        for later in dict.fromkeys(name for origin in origins for name in origin.carried_by or ()):
            lead = "Since moved, reformatted or restored by "
            yield commit_line(self._commits[later].commit, indent=2, lead=lead)

    def _rest(self, groups: Sequence[LineGroup]) -> Iterator[Line]:
        if not groups:
            return
        yield line()
        yield line(("The other lines. Ask about one, or add --full:", "bold"))
        largest = sorted(groups, key=lambda group: -group.size)
        for group in sorted(largest[:_MOST_LISTED], key=lambda group: group.first_line):
            yield line(f"{group.lines.capitalize()}: ", (self._name_of(group.origins[0]), "dim"), indent=2)
        left = sum(group.size for group in largest[_MOST_LISTED:])
        if left:
            yield line((f"… and {counted(left, 'more line')}", "dim"), indent=2)

    def _name_of(self, origin: LineOrigin) -> str:
        if origin.conversation_id:
            row = self._conversations[origin.conversation_id]
            title = f"Shared by {row.shared_by}" if row.shared_by else shortened(row.title or "", 70)
            note = _NOT_ITS_OWN.get(origin.evidence, "")
            return f"{note}chat {self._parts.short(origin.conversation_id)}  {title}"
        if origin.commit_hash:
            return f"commit {origin.commit_hash[:7]}  {self._commits[origin.commit_hash].commit.message}"
        return "older than this clone's history" if origin.history_cut else "not committed yet"
