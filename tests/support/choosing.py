"""A program that stands in for a model: it keeps each prompt, and chooses the passages that have a word."""

import shlex
from pathlib import Path

_SCRIPT = """#!/bin/sh
[ "$2" = mcp ] && echo '[]' && exit
prompt={folder}/prompt-$(ls {folder} | grep -c prompt).txt
cat > "$prompt"
ls -A > {folder}/files.txt
{answer}
"""


class Model:
    def __init__(self, folder, name="model"):
        self.folder = Path(folder, f"{name}-calls")
        self.folder.mkdir()
        self.program = Path(folder, name)
        self.options = ("--ask-with", str(self.program))
        self.runs("echo none")

    def runs(self, answer):
        """Answer by this shell command, which finds the prompt's file in `$prompt`."""
        self.program.write_text(_SCRIPT.format(folder=shlex.quote(str(self.folder)), answer=answer))
        self.program.chmod(0o755)
        return self

    def says(self, text):
        return self.runs(f"printf '%s\\n' {shlex.quote(text)}")

    def chooses(self, *words):
        found = (rf"""sed -n 's/^\[\([0-9]*\)\] .*{word}.*/\1/p' "$prompt" """ for word in words)
        return self.runs(f"{{ {'; '.join(found)}; }} | grep . || echo none")

    @property
    def prompts(self):
        return [file.read_text("utf-8") for file in sorted(self.folder.glob("prompt-*"))]
