"""The files that a short JavaScript program writes.

It is read as a list of three kinds of step: naming a string, replacing text, and writing a file. What was
replaced since the last write goes into the next.
"""

import re

from cursor_chat_history.readers.formats.javascript import STRING, string_value
from cursor_chat_history.readers.shell.programs.writes import Replacement, Write

_VALUE = rf"(?:{STRING}|\b\w++)"
_PATTERN = r"/(?:[^/\\\n]|\\.){1,500}+/\w*+"
_STEP = re.compile(
    rf"""\b(?P<variable>\w++)\s*+=(?![=>])[ \t]*+(?:(?P<value>{STRING})[ \t]*+(?=[;,\n]|\Z))?
    |\.replace(?:All)?\(\s*+(?P<old>{_VALUE}|{_PATTERN})\s*+,\s*+(?:\(\)\s*+=>\s*+)?(?P<new>{_VALUE})[\s,]*+\)
    |\b(?P<writer>(?:write|writeText|append)File(?:Sync)?|Bun\.write)\(\s*+
        (?:(?P<name>{_VALUE})\s*+,\s*+(?:(?P<text>{_VALUE})\s*+(?=[,)]))?)?
    |//[^\n]*+|{STRING}""",
    re.VERBOSE,
)
_REFERENCE = re.compile(r"\$[\d&<]")


def node_writes(source: str) -> list[Write]:
    program = _Program()
    for step in _STEP.finditer(source):
        program.add(step)
    return program.finish()


class _Program:
    def __init__(self) -> None:
        self._strings: dict[str, str | None] = {}
        self._writes: list[Write] = []
        self._replacements: list[Replacement] = []
        self._unfinished: str | None = None
        """The file of a write whose text is an expression, which the coming steps may be part of."""
        self._line_end = 0

    def add(self, step: re.Match[str]) -> None:
        if step["variable"] or step["writer"] or step.start() > self._line_end:
            self._finish_write()
        if step["variable"]:
            self._strings[step["variable"]] = self._string(step["value"])
        elif step["new"]:
            new = self._string(step["new"])
            if new is not None and not _REFERENCE.search(new):
                self._replacements.append((self._string(step["old"]) or "", new))
        elif step["writer"]:
            self._begin_write(step)

    def finish(self) -> list[Write]:
        self._finish_write()
        return self._writes

    def _begin_write(self, step: re.Match[str]) -> None:
        name = self._string(step["name"]) or ""
        text = self._string(step["text"])
        if text is None:
            self._unfinished = name
            self._line_end = step.end()
            if not step["text"]:
                self._line_end += len(step.string[step.end() : step.end() + 2000].partition("\n")[0])
        elif step["writer"].startswith("append"):
            self._writes.append(Write(name, [("", text)]))
        else:
            self._writes.append(Write(name, whole_text=text))

    def _finish_write(self) -> None:
        if self._unfinished is not None:
            self._writes.append(Write(self._unfinished, self._replacements))
            self._replacements = []
            self._unfinished = None

    def _string(self, expression: str | None) -> str | None:
        if expression and expression[0] in "'\"`":
            return string_value(expression)
        return self._strings.get(expression or "")
