"""The files that a command does no more than print. Codex has no other way to read."""

import os
import re
import shlex
import sys

_WHOLE = range(1, sys.maxsize)
_LONGEST_COMMAND = 2000
_PRINTS = re.compile(r"(\d{1,9})(?:,(\d{1,9}|\$))?p")
_COUNT = re.compile(r"-n?(\d{1,9})|(\d{1,9})")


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


def _pipelines(command: str) -> list[list[list[str]]]:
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
        return names, _WHOLE
    if program == "head" and not any(word.startswith("-c") for word in arguments):
        counts = [int(found[1] or found[2]) for found in map(_COUNT.fullmatch, arguments) if found]
        return [name for name in names if not name.isdigit()], range(1, (counts[0] if counts else 10) + 1)
    script = _PRINTS.fullmatch(names[0]) if program == "sed" and names else None
    if script and [word for word in arguments if word.startswith("-")] == ["-n"]:
        last = sys.maxsize - 1 if script[2] == "$" else int(script[2] or script[1])
        return names[1:], range(max(1, int(script[1])), last + 1)
    return [], range(0)
