"""A rewind leaves no marker. The next prompt merely names the same parent as the one that was taken back."""

from collections import defaultdict
from dataclasses import dataclass, field


@dataclass
class RecordTree:
    """The main thread's records. A parent of None is the start of the conversation."""

    _parents: dict[str, str | None] = field(default_factory=dict)
    _prompts: dict[str | None, list[str]] = field(default_factory=lambda: defaultdict(list))
    _said: list[str] = field(default_factory=list)

    def add(self, record: str, parent: str | None, *, is_said: bool, is_prompt: bool) -> None:
        self._parents[record] = parent
        if is_said:
            self._said.append(record)
        if is_prompt:
            self._prompts[parent].append(record)

    def undone(self) -> set[str]:
        """Of prompts with one parent, that which led to the latest message stands.

        Parallel tool calls branch too, and chains break at damaged records, so nothing else is judged.
        """
        rivals = [prompts for prompts in self._prompts.values() if len(prompts) > 1]
        if not rivals:
            return set()
        ages = self._ages()
        undone: set[str] = set()
        for prompts in rivals:
            undone.update(sorted(prompts, key=ages.__getitem__)[1:])
        for record, parent in self._parents.items():  # a parent is written before its children
            if parent in undone:
                undone.add(record)
        return undone

    def _ages(self) -> dict[str, int]:
        """For each record, how many messages ago something was last said at it or below it."""
        ages: dict[str, int] = {}
        for age, said in enumerate(reversed(self._said)):
            record: str | None = said
            while record is not None and record not in ages:
                ages[record] = age
                record = self._parents.get(record)
        return ages
