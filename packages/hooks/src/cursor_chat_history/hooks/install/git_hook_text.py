"""The lines that we put into a git hook."""

import re
import shlex
from pathlib import Path

from cursor_chat_history.hooks.install.program import NAME, Program

SHEBANG = b"#!/bin/sh\n"

# The TypeScript program used the same marks, so its block is replaced by ours.
_START, _END = "# cursor-chat-history-linker", "# cursor-chat-history-linker-end"
_BLOCK = re.compile(rf"^{_START}\r?\n.*?^{_END}\r?(?:\n|\Z)".encode(), re.MULTILINE | re.DOTALL)
_NOW = "git rev-parse HEAD --symbolic-full-name HEAD"
# The input is read with the shell's own commands, and then offered again to the rest of the script.
_COPY_INPUT = """cch_input=$(while IFS= read -r line; do printf '%s\\n' "$line"; done)
exec <<CCH
$cch_input
CCH
"""


def block(event: str, program: Program) -> bytes:
    """Git waits while the note is left: Codex kills whatever a command has put in the background with `&`."""
    take = _COPY_INPUT if event == "post-rewrite" else f"cch_input=$({_NOW} 2>/dev/null) || :\n"
    # A rebase fires post-commit for every commit that it replays, and then tells post-rewrite of them all.
    wanted = '[ ! -d "$(git rev-parse --git-path rebase-merge)" ]' if event == "post-commit" else "true"
    report = f"""printf '%s\\n' "$cch_input" | "$program" link capture-hook --event {event} || failed"""
    quietly = "</dev/null >/dev/null 2>&1 || :"
    run = f"if {wanted}; then (\n{program.shell_lines('  ')}  {report}\n) {quietly}\nfi\n"
    return f"{_START}\n{take}{run}{_END}\n".encode()


def portable_lines(event: str) -> str:
    """For a hook that a team shares: it does nothing for those who have not installed us."""
    source = "" if event == "post-rewrite" else f"{_NOW} | "
    return f"{source}{NAME} link capture-hook --event {event} >/dev/null 2>&1 || :"


def wrapper(kept: Path) -> bytes:
    path = f'"${{0%/*}}"/../{shlex.quote(f"{kept.parent.name}/{kept.name}")}'
    return f'[ -x {path} ] || exit 0\nexec {path} "$@"\n'.encode()


def with_block(script: bytes, ours: bytes) -> bytes:
    rest = without_block(script)
    if not rest.startswith(b"#!"):
        return ours + rest
    first, _, others = rest.partition(b"\n")
    return first + b"\n" + ours + others


def without_block(script: bytes) -> bytes:
    return _BLOCK.sub(b"", script)


def block_in(script: bytes) -> str | None:
    found = _BLOCK.search(script)
    return found[0].decode(errors="replace") if found else None
