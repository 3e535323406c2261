"""How to start a sync in the background. Hooks import this, so it must import nothing else of ours."""

import sys

BACKGROUND_SYNC = [sys.executable, "-P", "-m", "cursor_chat_history.cli.background"]
