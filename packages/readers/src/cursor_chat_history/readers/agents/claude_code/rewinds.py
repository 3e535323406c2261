"""A rewind leaves no marker. The next prompt merely names the same parent as the one that was taken back."""

from collections import defaultdict

import msgspec

from cursor_chat_history.readers.agents.claude_code import wire
from cursor_chat_history.readers.agents.claude_code.prompts import is_prompt


class RecordTree:
    """The main thread's records, by their ids. A parent of None is the start of the conversation."""

    def __init__(self) -> None:
        self.parents: dict[str, str | None] = {}
        self._prompts_by_parent: dict[str | None, list[str]] = defaultdict(list)
        self._messages: list[str] = []

    def add(self, uuid: str, record: wire.Record) -> None:
        if record.parent_uuid is msgspec.UNSET:
            return
        parent = _parent_of(record)
        self.parents[uuid] = parent
        if record.type in ("user", "assistant"):
            self._messages.append(uuid)
        if is_prompt(record):
            self._prompts_by_parent[parent].append(uuid)

    def undone(self) -> set[str]:
        """The records that were taken back. Of prompts with one parent, that with the latest message stands.

        Parallel tool calls branch too, and chains break at damaged records, so nothing else is judged.
        """
        rivals = [prompts for prompts in self._prompts_by_parent.values() if len(prompts) > 1]
        if not rivals:
            return set()
        ages = self._ages()
        undone: set[str] = set()
        for prompts in rivals:
            latest_first = sorted(prompts, key=lambda prompt: ages[prompt])
            undone.update(latest_first[1:])
        for uuid, parent in self.parents.items():  # a parent is written before its children
            if parent in undone:
                undone.add(uuid)
        return undone

    def _ages(self) -> dict[str, int]:
        """For each record, how many messages ago something was last said at it or below it."""
        ages: dict[str, int] = {}
        for age, message in enumerate(reversed(self._messages)):
            uuid: str | None = message
            while uuid is not None and uuid not in ages:
                ages[uuid] = age
                uuid = self.parents.get(uuid)
        return ages


def _parent_of(record: wire.Record) -> str | None:
    # A compaction starts a new chain, and names the end of the old one as its logical parent.
    for parent in (record.parent_uuid, record.logical_parent_uuid):
        if parent and isinstance(parent, str):
            return parent
    return None
