"""Every reader. The richer of two that can hold the same conversation comes first."""

from cursor_chat_history.readers.agents.antigravity import sources as antigravity
from cursor_chat_history.readers.agents.claude_code import sources as claude_code
from cursor_chat_history.readers.agents.cline import sources as cline
from cursor_chat_history.readers.agents.codex import sources as codex
from cursor_chat_history.readers.agents.copilot import sources as copilot
from cursor_chat_history.readers.agents.cursor import sources as cursor
from cursor_chat_history.readers.agents.gemini_cli import sources as gemini_cli
from cursor_chat_history.readers.agents.opencode import sources as opencode
from cursor_chat_history.readers.agents.windsurf import sources as windsurf

READERS = (
    *cursor.READERS,
    *claude_code.READERS,
    *codex.READERS,
    *copilot.READERS,
    *opencode.READERS,
    *cline.READERS,
    *gemini_cli.READERS,
    *antigravity.READERS,
    *windsurf.READERS,
)
AGENTS = tuple(dict.fromkeys(reader.agent for reader in READERS))
