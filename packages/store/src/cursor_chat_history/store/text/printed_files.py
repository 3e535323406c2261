"""Which files the lines of a search's or a diff's output come from."""

import re
from collections.abc import Iterator

_IN_A_DIFF = r"\+\+\+ (?:b/)?([^\t\n]{1,200})"
_IN_A_SEARCH = r"""((?:[A-Za-z]:)?[^\s:"][^\n:"]{0,200}+):"""
_IN_JSON = r"""(?:[Ff]ile|[Pp]ath)\\?": ?\\?"([^"\\\n]{1,200})"""
_NAME = re.compile(f"^{_IN_A_DIFF}|^{_IN_A_SEARCH}", re.MULTILINE)
_NAME_IN_JSON = re.compile(_IN_JSON)
_MOST_FILES = 200


def files_printed(output: str) -> list[str]:
    """List the names that stand before lines, as they were printed. Some may be no file's."""
    if output.startswith(("{", '"{')):
        names = _NAME_IN_JSON.findall(output)
    else:
        names = [in_diff or in_search for in_diff, in_search in _NAME.findall(output)]
    likely = (name.strip() for name in names if "." in name or "/" in name)
    return list(dict.fromkeys(likely))[:_MOST_FILES]


def lines_by_file(output: str) -> Iterator[tuple[str, str, str]]:
    """Give each line as the name of its file, what stands before the file's text, and that text."""
    in_diff = ""
    for line in output.split("\n"):
        named = _NAME.match(line)
        if line.startswith("diff "):
            in_diff = ""
        if named and named[1]:
            in_diff = named[1].strip()
            yield "", "", line
        elif in_diff or not named:
            yield in_diff, "", line
        else:
            yield named[2].strip(), named[0], line[named.end() :]
