"""Turn recall on for a corpus, and count the files that a new conversation would get a note for."""

import argparse
import json
import os
import random
import re
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from link_corpus import build, git
from mcp_client import scratch_env

from cursor_chat_history.hooks.recall.hook import note_for_anyone

LINES_READ = range(1, 2001)
LINES_AROUND = 4
MOST_LINES = 30


def show(file: Path, note: str) -> None:
    print(f"\n{note}")
    lines = file.read_text(errors="replace").split("\n")
    for first, last in re.findall(r"^- L(\d+)-?(\d*)", note, re.MULTILINE):
        near = lines[max(0, int(first) - 1 - LINES_AROUND) : int(last or first) + LINES_AROUND]
        print(*(f"    {line[:120]}" for line in near[:MOST_LINES]), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path, help="a clone with the branch entire/checkpoints/v1")
    parser.add_argument("--program", default="cursor-chat-history-mcp")
    parser.add_argument("--sample", type=int, default=0, help="print so many notes, with their lines")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        corpus = build(args.clone, Path(scratch).resolve())
        environment = scratch_env(corpus.home)
        os.environ.clear()
        os.environ.update(environment)
        subprocess.run([args.program, "sync"], cwd=corpus.repo, check=True, capture_output=True)
        began = time.monotonic()
        subprocess.run([args.program, "recall", "enable"], cwd=corpus.repo, check=True, capture_output=True)
        seconds = time.monotonic() - began
        files = [corpus.repo / name for name in git(corpus.repo, "ls-files", "-z").split("\0") if name]
        notes = {file: note for file in files if (note := note_for_anyone(str(file), LINES_READ))}
        figures = {
            "seconds to enable": round(seconds, 1),
            "files": len(files),
            "files with a note": len(notes),
            "median bytes": median([len(note.encode()) for note in notes.values()] or [0]),
        }
        print(json.dumps(figures))
        for file in random.Random(args.seed).sample(list(notes), min(args.sample, len(notes))):
            show(file, notes[file])


if __name__ == "__main__":
    main()
