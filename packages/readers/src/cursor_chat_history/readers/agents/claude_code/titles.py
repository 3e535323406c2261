"""A session's title, which three kinds of record can give."""

from collections.abc import Container

from cursor_chat_history.readers.agents.claude_code import wire

TITLE_RECORDS = ("custom-title", "ai-title", "summary")


class Titles:
    def __init__(self) -> None:
        self.latest: dict[str, str] = {}
        """The user's title and the model's, by the type of their records."""
        self.summaries: list[wire.Record] = []

    def add(self, record: wire.Record) -> None:
        if record.type == "summary":
            self.summaries.append(record)
        else:
            self.latest[record.type] = record.custom_title or record.ai_title or ""

    def best(self, record_ids: Container[str | None]) -> str | None:
        """The user's title, or the model's, or the last summary of a session that has these records."""
        title = self.latest.get("custom-title") or self.latest.get("ai-title")
        if title:
            return title
        for record in reversed(self.summaries):
            if record.leaf_uuid in record_ids:  # otherwise it describes another session
                return record.summary
        return None
