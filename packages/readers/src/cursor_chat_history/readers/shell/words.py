"""One word of a command, without its quotes."""

import re

_QUOTED = re.compile(r"""'([^']*+)'?|"((?:[^"\\]++|\\.)*+)"?|\\(.)""", re.DOTALL)
_ESCAPED = re.compile(r"""\\(["\\$`])""")
_WINDOWS_PATH = re.compile(r"[A-Za-z]:\\|\.{1,2}\\|[\w.-]++\\[\w.]")
_LITERAL_OR_EXPANSION = re.compile(r"""'[^']*+'|\\.|"((?:[^"\\]++|\\.)*+)"|(\$[\w{(@]|\$\Z|`)""", re.DOTALL)
_ESCAPE_OR_EXPANSION = re.compile(r"\\.|(\$[\w{(@]|`)", re.DOTALL)


def unquoted(text: str) -> str:
    """Give the word that the program gets, but for what the shell fills in."""
    if _WINDOWS_PATH.match(text):  # its backslashes escape nothing
        return text.replace('"', "").replace("'", "")
    return _QUOTED.sub(_unquoted_part, text)


def is_filled_in(text: str) -> bool:
    """Whether the shell puts a variable or a command's output into the word."""
    if "$" not in text and "`" not in text:
        return False
    for double_quoted, expansion in _LITERAL_OR_EXPANSION.findall(text):
        if expansion or any(_ESCAPE_OR_EXPANSION.findall(double_quoted)):
            return True
    return False


def _unquoted_part(part: re.Match[str]) -> str:
    single_quoted, double_quoted, escaped = part.groups()
    if double_quoted:
        return _ESCAPED.sub(r"\1", double_quoted)
    return single_quoted or escaped or ""
