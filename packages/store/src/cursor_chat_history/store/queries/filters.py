"""Narrowing the history. Lists, searches, figures and exports all filter the same way."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from cursor_chat_history.store.database import AMONG, Transaction, listed
from cursor_chat_history.store.errors import InvalidInputError
from cursor_chat_history.store.queries import quality
from cursor_chat_history.store.queries.projects import narrow_to_project
from cursor_chat_history.store.queries.sql import Where, containing
from cursor_chat_history.store.recording.files import WORKED_KINDS
from cursor_chat_history.store.schema.instants import to_ms
from cursor_chat_history.store.schema.message_ids import conversation_of, messages_of
from cursor_chat_history.store.search.matching import messages_with
from cursor_chat_history.store.search.terms import check_size, keyword_terms


@dataclass(frozen=True, kw_only=True)
class Filter:
    project: str | None = None
    """A name or an absolute path."""
    agent: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    keywords: Sequence[str] = ()
    """Any may match; so too for `files`."""
    files: Sequence[str] = ()
    file_pattern: str | None = None
    min_length: int = 0
    min_quality: float = 0
    has_code: bool = False
    include_empty: bool = False

    def where(self, transaction: Transaction) -> Where:
        """Conditions on the table `conversations`."""
        check_size([*self.files, self.file_pattern or "", self.project or "", self.agent or ""])
        where = Where()
        if not self.include_empty:
            where.add("message_count + file_count > 0 OR searchable_text NOT NULL")
        if self.project:
            narrow_to_project(transaction, where, self.project)
        if self.agent and self.agent != "all":
            where.add(f"agent {AMONG}", listed(_agents(transaction, self.agent)))
        if self.since or self.until:
            _narrow_to_time(
                where, to_ms(self.since) if self.since else 0, to_ms(self.until) if self.until else 2**62
            )
        if terms := keyword_terms(self.keywords):
            found = {conversation_of(id_) for term in terms for id_ in messages_with(transaction, term)}
            where.add(f"conversations.key {AMONG}", listed(found))
        self._narrow_to_files(where)
        for condition, wanted in (
            ("size >= ?", self.min_length),
            (f"{quality.SCORE} >= ?", self.min_quality),
        ):
            if wanted:
                where.add(condition, wanted)
        if self.has_code:
            where.add(quality.HAS_CODE)
        return where

    def _narrow_to_files(self, where: Where) -> None:
        worked = f"""conversations.key IN (SELECT conversation_key FROM files
            CROSS JOIN conversation_files ON file_key = files.key WHERE kind IN {WORKED_KINDS} AND ({{}}))"""
        if self.files:
            names = [name.replace("\\", "/").removeprefix("./") for name in self.files]
            patterns = [containing("/" + name.lstrip("/"))[:-1] for name in names]
            where.add(
                worked.format(" OR ".join(["'/' || location LIKE ? ESCAPE '^'"] * len(names))), *patterns
            )
        if self.file_pattern:
            pattern = self.file_pattern.replace("**/", "*").replace("[!", "[^")
            globs = ["location GLOB ?", "location GLOB '*/' || ?", "location GLOB '*/' || ? || '/*'"]
            where.add(worked.format(" OR ".join(globs)), *[pattern] * 3)


KNOWN_AGENTS = (
    "cursor",
    "claude-code",
    "codex",
    "copilot",
    "cline",
    "roo",
    "kilo",
    "gemini-cli",
    "opencode",
    "windsurf",
)


def _agents(transaction: Transaction, name: str) -> list[str]:
    every = {*KNOWN_AGENTS, *transaction.column("SELECT DISTINCT agent FROM conversations")}
    word = name.lower().replace(" ", "-")
    if not (
        meant := [a for a in every if a == word]
        or [a for a in every if a.split("-")[0] == word.split("-")[0]]
    ):
        raise InvalidInputError(f"Unknown agent {name!r}. Use one of: {', '.join(sorted(every))}.")
    return meant


def _narrow_to_time(where: Where, since: int, until: int) -> None:
    """Something must have been said in the span. Where times are inferred, lying across it is enough."""
    said = f"SELECT 1 FROM messages WHERE {messages_of('id', 'conversations.key')} AND time >= ? AND time < ?"
    where.add(
        f"""updated_at >= ? AND created_at < ?
        AND (times_inferred OR NOT message_count OR created_at >= ? OR updated_at < ? OR EXISTS ({said}))""",
        *[since, until] * 3,
    )
