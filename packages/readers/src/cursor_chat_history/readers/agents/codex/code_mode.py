"""Codex's `exec` tool, whose JavaScript calls the other tools.

Events tell of most of those calls. None tells of a patch that failed, and the older dialect has none for
commands, so these are read from the script where it spells them out.
"""

import re
from dataclasses import dataclass
from datetime import datetime

from cursor_chat_history.readers.formats.javascript import STRING, string_value
from cursor_chat_history.readers.formats.loose_json import Fields

SCRIPT_TOOL = "exec"

_STRING_OR_COMMAND = re.compile(
    rf"""{STRING}|tools\.(?:exec_command|shell_command)\(\s*+\{{((?:{STRING}|[^{{}}"'`])*+)\}}"""
)
_ARGUMENT = re.compile(rf"""(?:^|,)\s*+["']?(\w++)["']?\s*+:\s*+({STRING})\s*+(?=,|\Z)|{STRING}""")
_STRING = re.compile(STRING)


@dataclass
class Script:
    source: str
    cwd: str | None
    time: datetime | None
    has_command_events: bool = False

    def commands(self) -> list[Fields]:
        """List the arguments of each command that it spells out."""
        found = (_literal_arguments(call[1]) for call in _STRING_OR_COMMAND.finditer(self.source) if call[1])
        return [arguments for arguments in found if arguments.get("cmd") or arguments.get("command")]

    def last_patch(self) -> str:
        """Give the last patch that it spells out, if any."""
        texts = [string_value(literal) or "" for literal in _STRING.findall(self.source)]
        return next((text for text in reversed(texts) if text.lstrip().startswith("*** Begin Patch")), "")


def _literal_arguments(source: str) -> Fields:
    return {name: string_value(literal) for name, literal in _ARGUMENT.findall(source) if name}
