"""How hooks and hosts are to start us: by absolute path, since an editor may have a bare PATH."""

import os
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass

from cursor_chat_history.hooks.hosts.windows_words import quoted_for_windows
from cursor_chat_history.store import HistoryError

NAME = "cursor-chat-history-mcp"
FAILURE_LOG = "hook-failed.log"

# These move the store or an agent's history, and an editor may not have been started with them.
_PLACE_VARIABLES = (
    "CURSOR_DB_PATH",
    "CURSOR_CONFIG_DIR",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "COPILOT_HOME",
    "GEMINI_CLI_HOME",
    "CLINE_DIR",
    "CLINE_DATA_DIR",
    "CLINE_SESSION_DATA_DIR",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "CURSOR_LINKS_DB_PATH",
)


@dataclass(frozen=True)
class Program:
    path: str
    is_on_windows: bool = os.name == "nt"

    @classmethod
    def running(cls) -> "Program":
        """Links are not followed: the one that pipx or uv makes outlives an upgrade."""
        started = sys.argv[0] if os.path.basename(sys.argv[0]).startswith(NAME) else None
        found = shutil.which(started or NAME) or shutil.which(NAME, path=sysconfig.get_path("scripts"))
        if not found:
            raise HistoryError(f"Cannot find the {NAME} executable for hooks to run. Install it first.")
        return cls(os.path.abspath(found))

    @property
    def environment(self) -> dict[str, str]:
        return {
            name: os.path.abspath(os.path.expanduser(os.environ[name]))
            for name in _PLACE_VARIABLES
            if os.environ.get(name)
        }

    def shell_lines(self, indent: str = "") -> str:
        """POSIX shell that sets `$program`, and defines `failed` to leave word that it is gone."""
        lines = [f"program={shlex.quote(self.path.replace(os.sep, '/'))}"]
        lines += [
            f'[ -n "${{{name}:-}}" ] || export {name}={shlex.quote(value)}'
            for name, value in self.environment.items()
        ]
        lines += [
            f'failed() {{ echo "$program could not be run" >"$HOME/.cursor-chat-history/{FAILURE_LOG}"; }}'
        ]
        return "".join(f"{indent}{line}\n" for line in lines)

    def windows_hook_command(self, arguments: Sequence[str]) -> str:
        """Windows has no sh, so the command itself names the program and carries the variables."""
        words = [self.path, "link", "capture-hook", *arguments]
        for name, value in self.environment.items():
            words += ["--set", f"{name}={value}"]
        return " ".join(quoted_for_windows(word.replace("\\", "/")) for word in words)


def program_run_by(command: str) -> str | None:
    """Find our program in a hook's command that names it."""
    try:
        words = shlex.split(command.replace("\\", "/"))
    except ValueError:
        return None
    return next((word for word in words if os.path.basename(word).lower().startswith(NAME)), None)


def program_named_in(script: str) -> str | None:
    line = next((line.strip() for line in script.splitlines() if line.strip().startswith("program=")), None)
    return shlex.split(line)[0].removeprefix("program=") if line else None
