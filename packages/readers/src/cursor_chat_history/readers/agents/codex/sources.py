"""Where this agent keeps its history."""

from cursor_chat_history.readers.agents.codex import rollouts

READERS = (rollouts.READER,)
