"""The files that a short Perl or Ruby program writes, where it names them outright."""

import re

from cursor_chat_history.readers.shell.programs.writes import Write

_OPEN = re.compile(
    r"""\bopen[\s(]++(?:my\s++)?(\$?\w++)\s*+,\s*+["'](>>?+)(?:["']\s*+,\s*+["'])?\s*+([^"'$\n]++)["']"""
)
_PRINT = re.compile(r"""\bprint\s++(\$?\w++)\s++"((?:[^"\\$@]++|\\.)*+)"\s*+(?=;|\Z)""")
_ESCAPE = re.compile(r"\\(.)")
_ESCAPED = {"n": "\n", "t": "\t"}
_RUBY_WRITE = re.compile(
    r"""\bFile\.(?:write[\s(]++["']([^"'#\n]++)["']|open\(["']([^"'#\n]++)["'],\s*+["'][wa])"""
)


def perl_writes(source: str) -> list[Write]:
    parts = _OPEN.split(source)
    writes = []
    for handle, name, after in zip(parts[1::4], parts[3::4], parts[4::4], strict=True):
        printed = "".join(text for target, text in _PRINT.findall(after) if target == handle)
        text = _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], escape[1]), printed)
        writes.append(Write(name, [("", text)]))
    return writes


def ruby_writes(source: str) -> list[Write]:
    return [Write(written or opened) for written, opened in _RUBY_WRITE.findall(source)]
