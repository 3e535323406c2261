"""Every reader. The richer of two that can hold the same conversation comes first."""

from cursor_chat_history.hooks.readers import windsurf
from cursor_chat_history.hooks.readers.claude_code import sessions as claude_code
from cursor_chat_history.hooks.readers.cline import sessions as cline_sessions
from cursor_chat_history.hooks.readers.cline import tasks as cline_tasks
from cursor_chat_history.hooks.readers.codex import rollouts
from cursor_chat_history.hooks.readers.copilot import events, vscode
from cursor_chat_history.hooks.readers.cursor import chat_tabs, cli_chats, editor, transcripts
from cursor_chat_history.hooks.readers.gemini_cli import sessions as gemini_cli
from cursor_chat_history.hooks.readers.opencode import database, json_files

READERS = (
    editor.READER,
    chat_tabs.READER,
    cli_chats.READER,
    transcripts.READER,
    claude_code.READER,
    rollouts.READER,
    vscode.READER,
    events.READER,
    cline_sessions.READER,
    *database.READERS,
    *cline_tasks.READERS,
    json_files.READER,
    gemini_cli.READER,
    windsurf.READER,
)
