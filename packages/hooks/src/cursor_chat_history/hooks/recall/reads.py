"""What an agent's payload says was read, and by whom.

Codex has no read tool, so its reads are the shell commands that do no more than print files.
"""

import json
import os
import re
import sys

_USUAL_LINES = 2000
"""About how many lines agents' read tools give, unless they are asked for more."""

_WHOLE_FILE = range(1, sys.maxsize)
_LONGEST_COMMAND = 2000
# These are not compiled here, since only Codex's reads need them.
_SED_PRINT = r"(\d{1,9})(?:,(\d{1,9}|\$))?p"
_HEAD_COUNT = r"-n?(\d{1,9})|(\d{1,9})"


class FileRead:
    """Some lines of a file that an agent has read."""

    def __init__(self, name: str, lines: range, shown: str | None = None) -> None:
        self.name = name
        self.lines = lines
        self.shown = shown
        """What a command printed. It may have been cut short, or run in another folder."""


def reads_in(agent: str, payload: dict[str, object]) -> list[FileRead]:
    """List the reads that a payload tells of."""
    arguments = _fields(payload.get("toolArgs") or payload.get("tool_input"))
    if agent == "codex":
        output = payload.get("tool_response")
        shown = output if isinstance(output, str) and output else None
        return [
            FileRead(name, lines, shown)
            for name, lines in plain_reads(arguments.get("command"), _cwd(payload))
        ]
    name = arguments.get("file_path") or arguments.get("filePath") or arguments.get("path")
    if not isinstance(name, str) or _fields(payload.get("tool_response")).get("error"):
        return []
    return [FileRead(os.path.join(_cwd(payload), name), _lines_read(arguments, payload))]


def folders_of(agent: str, payload: dict[str, object]) -> list[str]:
    """List the folders that the agent has open. Claude Code's `cwd` follows every `cd`."""
    project = os.environ.get("CLAUDE_PROJECT_DIR") if agent == "claude-code" else None
    roots = payload.get("workspace_roots")
    if isinstance(roots, list):
        return [_as_local(root) for root in roots if isinstance(root, str)]
    return [project or _cwd(payload)]


def conversation_of(agent: str, payload: dict[str, object]) -> str | None:
    """Give the id of the conversation that read, which for a subagent is its parent's."""
    names = ("parent_conversation_id", "conversation_id", "session_id", "sessionId")
    own_id = next(filter(None, map(payload.get, names)), None)
    if not isinstance(own_id, str):
        return None
    return own_id if agent == "cursor" else f"{agent}:{own_id}"


def subagent_of(payload: dict[str, object]) -> str:
    """Give the id of the subagent that read, or an empty text for the main agent."""
    own_id = payload.get("conversation_id")
    is_child = payload.get("parent_conversation_id") not in (None, "", own_id)
    return str((own_id if is_child else payload.get("agent_id")) or "")


def plain_reads(command: object, folder: str) -> list[tuple[str, range]]:
    """List each file with its lines, for `cat`, `nl`, `head` and `sed -n`, alone or piped together."""
    if not isinstance(command, str) or len(command) > _LONGEST_COMMAND or re.search(r"<<|[`(]", command):
        return []
    reads = []
    for stages in _pipelines(command):
        program, *arguments = stages[0]
        if program == "cd" and len(arguments) == 1:
            folder = os.path.join(folder, arguments[0])
            continue
        names, lines = _printed(stages[0])
        for stage in stages[1:]:
            other_names, kept = _printed(stage)
            lines = range(0) if other_names or len(names) > 1 else lines[kept.start - 1 : kept.stop - 1]
        reads += [(os.path.join(folder, name), lines) for name in names if lines]
    return reads


def _lines_read(arguments: dict[str, object], payload: dict[str, object]) -> range:
    reported = _fields(_fields(payload.get("tool_response")).get("file"))
    span = arguments.get("view_range")
    start, end = span if isinstance(span, list) and len(span) == 2 else (None, None)
    first = (
        _first_positive(
            reported.get("startLine"), start, arguments.get("start_line"), arguments.get("offset")
        )
        or 1
    )
    last = _first_positive(end, arguments.get("end_line"))
    count = _first_positive(reported.get("numLines"), arguments.get("limit")) or _USUAL_LINES
    return range(first, last + 1 if last else first + count)


def _first_positive(*values: object) -> int | None:
    return next(
        (int(value) for value in values if isinstance(value, int | float) and 0 < value < 2**31), None
    )


def _fields(value: object) -> dict[str, object]:
    """Give an object, or an empty one. Some agents send an object as its JSON text."""
    if isinstance(value, str) and value.startswith("{"):
        try:
            value = json.loads(value)
        except ValueError:
            return {}
    return value if isinstance(value, dict) else {}


def _cwd(payload: dict[str, object]) -> str:
    roots = payload.get("workspace_roots")
    first_root = roots[0] if isinstance(roots, list) and roots else ""
    return _as_local(str(payload.get("cwd") or first_root))


def _as_local(folder: str) -> str:
    """Spell a folder as this system does. On Windows, Cursor writes `/c:/work`."""
    return folder[1:] if os.name == "nt" and folder[2:3] == ":" else folder


def _pipelines(command: str) -> list[list[list[str]]]:
    """Split a command into pipelines, each of those into stages, and each stage into words."""
    import shlex  # only Codex's reads need it, and the hook runs after every agent's

    lexer = shlex.shlex(command.replace("\n", " ; "), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    pipelines: list[list[list[str]]] = [[[]]]
    try:
        for word in lexer:
            if word in ("&&", ";"):
                pipelines.append([[]])
            elif word == "|":
                pipelines[-1].append([])
            else:
                pipelines[-1][-1].append(word)
    except ValueError:  # an open quote
        return []
    return [stages for stages in pipelines if all(stages)]


def _printed(words: list[str]) -> tuple[list[str], range]:
    """Give the files that one program reads, and which of their lines it prints."""
    program, *arguments = words
    names = [word for word in arguments if not word.startswith("-")]
    if any(word.startswith((">", "<", "&", "|")) for word in arguments):
        return [], range(0)
    if program in ("cat", "nl"):
        return names, _WHOLE_FILE
    if program == "head" and not any(word.startswith("-c") for word in arguments):
        matches = [re.fullmatch(_HEAD_COUNT, word) for word in arguments]
        counts = [int(found[1] or found[2]) for found in matches if found]
        return [name for name in names if not name.isdigit()], range(1, (counts[0] if counts else 10) + 1)
    script = re.fullmatch(_SED_PRINT, names[0]) if program == "sed" and names else None
    if script and [word for word in arguments if word.startswith("-")] == ["-n"]:
        last = sys.maxsize - 1 if script[2] == "$" else int(script[2] or script[1])
        return names[1:], range(max(1, int(script[1])), last + 1)
    return [], range(0)
