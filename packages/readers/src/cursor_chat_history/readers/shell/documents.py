"""Here-documents, and PowerShell's here-strings. Their text follows no rules, so it is lifted out first."""

import re
from collections.abc import Iterator

MARK = re.compile("\0(\\d+)\0")
"""What stands in a script for the document of that number."""

_HEREDOC = re.compile(r"""(?<!<)<<-?[ ]*+\\?(["']?)(\w{1,40})\1""")
_HERE_STRING = re.compile(r"""(?<![^\s=(])@(["'])[ \t]*+$""")


def without_documents(script: str) -> tuple[str, list[str]]:
    """Lift out each document, and leave a mark. A here-string's is quoted, since it is a word."""
    kept: list[str] = []
    documents: list[str] = []
    lines = iter(script.replace("\0", "").replace("\r\n", "\n").split("\n"))
    for line in lines:
        opening = _HEREDOC.search(line)
        if opening:
            document, after = _read_document(lines, delimiter=opening[2])
            line = f"{line[: opening.start()]} \0{len(documents)}\0 {line[opening.end() :]}{after}"
            documents.append(document)
        opening = _HERE_STRING.search(line)
        while opening:
            kept.append(f"{line[: opening.start()]}'\0{len(documents)}\0'")
            document, line = _read_here_string(lines, closing=f"{opening[1]}@")
            documents.append(document)
            opening = _HERE_STRING.search(line)
        kept.append(f"{line}\n")
    return "".join(kept), documents


def _read_document(lines: Iterator[str], delimiter: str) -> tuple[str, str]:
    """Take lines up to the delimiter. Gives their text, and any `)"` that follows the delimiter."""
    body: list[str] = []
    for line in lines:
        if line.strip().rstrip(')"') == delimiter:
            return "\n".join(body), line.strip().removeprefix(delimiter)
        body.append(line)
    return "\n".join(body), ""


def _read_here_string(lines: Iterator[str], closing: str) -> tuple[str, str]:
    """Take lines up to the one that closes the string. Gives their text, and the rest of that line."""
    body: list[str] = []
    for line in lines:
        if line.startswith(closing):
            return "\n".join(body), line.removeprefix(closing)
        body.append(line)
    return "\n".join(body), ""
