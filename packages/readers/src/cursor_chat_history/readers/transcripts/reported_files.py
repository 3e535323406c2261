"""The files that a subagent says it changed, for when its own transcript is not there to show it."""

import re
from collections.abc import Iterator

from cursor_chat_history.readers.formats.paths import absolute_path
from cursor_chat_history.store import Touch

_CHANGE_WORDS = re.compile(
    r"\b(?:added|changed|created|deleted|edited|fixed|implemented|modified|removed|renamed|updated|wrote)\b",
    re.IGNORECASE,
)
_STEP = r"(?:[\w.@+$~%-]|\[[\w.]{1,40}+\](?!\()|\(\w{1,40}+\)(?=/)){1,100}+"
_FILE_NAME = re.compile(rf"(?<![\w/.:+$~%-])(/?(?:{_STEP}/){{0,20}}+{_STEP})")
_QUOTED = re.compile(r'[`"]([^`"\n]{1,400}+)[`"]')
_PATH_WITH_SPACES = re.compile(r"[^\s/]*+/[^\s]*+(?: [^\s/.-][^\s]*+){1,8}+")
_ENDS_BEFORE_SPACE = re.compile(r"\.\w{1,8}+[,:]? ")
_EXTENSION = re.compile(r"[\w\]]\.[a-z]\w*\.?$")
_OUR_NAMES = ("cursor-chat-history", "get_file_context", "search_conversations", "conversationId")


def reported_files(report: str, workspace: str | None) -> list[Touch]:
    """The files that a report names where it speaks of changes."""
    if any(name in report for name in _OUR_NAMES):
        return []  # it is passing on one of our answers, which is no sign of work
    names = []
    for line in _lines_about_changes(report):
        names += [name.rstrip(".") for name in _names_in(line, workspace) if _EXTENSION.search(name)]
    paths = (absolute_path(name, workspace) for name in dict.fromkeys(names))
    return [Touch(path, "reported") for path in paths if path]


def _names_in(line: str, workspace: str | None) -> list[str]:
    """List what may be paths. Spaces count only between quotes, or in the workspace's own path."""
    if workspace and workspace != "/":
        if not workspace.startswith("/"):  # on Windows
            line = line.replace("\\", "/").replace(workspace[0].upper() + workspace[1:], workspace)
        line = re.sub(rf"(?<![\w/]){re.escape(workspace)}/", "./", line)
    names = []
    for quoted in _QUOTED.findall(line):
        if _PATH_WITH_SPACES.fullmatch(quoted) and not _ENDS_BEFORE_SPACE.search(quoted):
            names.append(quoted)
            line = line.replace(quoted, "")
    return names + _FILE_NAME.findall(line)


def _lines_about_changes(report: str) -> Iterator[str]:
    """Each line with a word such as "changed", and the list or table below it."""
    is_about_changes = False
    for line in report.splitlines():
        if _CHANGE_WORDS.search(line):
            is_about_changes = True
        elif not _continues_list(line):
            is_about_changes = False
        if is_about_changes:
            yield line


def _continues_list(line: str) -> bool:
    text = line.lstrip()
    return not text or text[0] in "-*|123456789"
