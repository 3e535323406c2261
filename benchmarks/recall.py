"""Replay a corpus's reads through the recall hook, in order of time, and count what it says.

Each read sees the lines that the agent saw then, and only the answers of edits that came before it. A read
of a part of a file has the last committed version after that part, in place of the rest.
"""

import argparse
import json
import random
import re
import sqlite3
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

from link_corpus import build, git
from mcp_client import scratch_env

NUMBERED_LINE = re.compile(r"^ *(\d+)[→\t](.*)$", re.MULTILINE)


class Read(NamedTuple):
    at: datetime
    session: str
    file: Path
    first: int
    lines: list[str]
    is_whole: bool


def reads_in(transcript: Path, repo: Path) -> Iterator[Read]:
    asked = {}
    for line in transcript.read_text().splitlines():
        with suppress(ValueError, KeyError, TypeError):
            record = json.loads(line)
            for block in record["message"]["content"]:
                if block["type"] == "tool_use" and block["name"] == "Read":
                    asked[block["id"]] = block["input"]
                elif block["type"] == "tool_result" and block["tool_use_id"] in asked:
                    arguments = asked.pop(block["tool_use_id"])
                    numbered = NUMBERED_LINE.findall(block["content"])
                    file = Path(arguments["file_path"])
                    if numbered and file.resolve().is_relative_to(repo) and ".git" not in file.parts:
                        at = datetime.fromisoformat(record["timestamp"])
                        lines = [text for _, text in numbered]
                        is_whole = len(arguments) == 1
                        yield Read(at, transcript.stem, file, int(numbered[0][0]), lines, is_whole)


def restore(read: Read, repo: Path) -> None:
    text = "\n" * (read.first - 1) + "\n".join(read.lines) + "\n"
    path = read.file.relative_to(repo).as_posix()
    if not read.is_whole:
        commit = git(repo, "log", "-1", "--format=%H", f"--before={read.at.isoformat()}", "--", path).strip()
        with suppress(subprocess.CalledProcessError):
            text += git(repo, "show", f"{commit}:{path}")
    read.file.parent.mkdir(parents=True, exist_ok=True)
    read.file.write_text(text)


def replay(program: str, home: Path, repo: Path, reads: list[Read]) -> Iterator[tuple[Read, str]]:
    with closing(sqlite3.connect(next(home.rglob("links.sqlite")), isolation_level=None)) as store:
        store.execute("CREATE TEMP TABLE to_come AS SELECT * FROM recall_answers")
        store.execute("DELETE FROM recall_answers")
        for read in reads:
            until = read.at.timestamp() * 1000
            store.execute("INSERT INTO recall_answers SELECT * FROM to_come WHERE time < ?", [until])
            store.execute("DELETE FROM to_come WHERE time < ?", [until])
            restore(read, repo)
            payload = {
                "hook_event_name": "PostToolUse",
                "session_id": read.session,
                "cwd": str(repo),
                "tool_name": "Read",
                "tool_input": {"file_path": str(read.file), "offset": read.first, "limit": len(read.lines)},
            }
            hook = [program, "link", "capture-hook"]
            answer = subprocess.check_output(hook, input=json.dumps(payload).encode(), env=scratch_env(home))
            if answer:
                yield read, json.loads(answer)["hookSpecificOutput"]["additionalContext"]


def show_sample(told: list[tuple[Read, str]], count: int, seed: int) -> None:
    for read, note in random.Random(seed).sample(told, min(count, len(told))):
        print(f"\n{note}")
        for first in re.findall(r"^- L(\d+)", note, re.MULTILINE):
            start = int(first) - read.first
            print(*(f"    {line[:120]}" for line in read.lines[start : start + 4]), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path, help="a clone with the branch entire/checkpoints/v1")
    parser.add_argument("--program", default="cursor-chat-history-mcp")
    parser.add_argument("--sample", type=int, default=0, help="print so many notes, with their lines")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        corpus = build(args.clone, Path(scratch).resolve())
        enable = [args.program, "recall", "enable"]
        subprocess.run(enable, env=scratch_env(corpus.home), cwd=corpus.repo, check=True, capture_output=True)
        reads = sorted(read for file in corpus.home.rglob("*.jsonl") for read in reads_in(file, corpus.repo))
        told = list(replay(args.program, corpus.home, corpus.repo, reads))
    sizes = Counter(dict.fromkeys((read.session for read in reads), 0))
    for read, note in told:
        sizes[read.session] += len(note.encode())
    figures = {
        "reads": len(reads),
        "spoke": len(told),
        "conversations that read": len(sizes),
        "conversations told": sum(map(bool, sizes.values())),
        "median bytes": median(sizes.values()),
        "mean bytes": round(mean(sizes.values())),
        "most bytes": max(sizes.values()),
    }
    print(json.dumps(figures))
    show_sample(told, args.sample, args.seed)


if __name__ == "__main__":
    main()
