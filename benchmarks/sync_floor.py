"""Measure what no first sync of ours in Python could avoid, as rows of a Markdown table, on Linux.

Each part is done in the quickest plain way, with none of our logic: nothing is interpreted, redacted, matched
or titled. What a finished sync kept tells which rows must be written, and which commits must be compared. So
this is a lower bound. A target below it is out of reach, and one above it may still be.

`speed.py` reports it with each first sync that it compares with the peer's. To run it alone, give it a
scratch home folder that has been synced.
"""

from __future__ import annotations

import argparse
import os
import resource
import sqlite3
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from timing import STORE, bring_into_memory, report, run

from cursor_chat_history.readers.agents.claude_code.wire import RECORD
from cursor_chat_history.readers.agents.cursor.wire import Bubble, Composer

CURSOR = ".config/Cursor/User/globalStorage/state.vscdb"
LIBRARIES = "import filelock, markdown_it, msgspec, pydantic_core, sqlite3, subprocess, typer"
CURSOR_SHAPES = {"bubbleId": Bubble, "composerData": Composer}
RECORDS_AT_ONCE = 200

STARTING = "starting Python with its libraries"
READING = "reading the sources"
DECODING = "decoding the fields that we use"
WRITING = "writing the rows that we keep"
INDEXING = "indexing their words"
COMPARING = "git's log, and its diffs of the linked commits"


class Floor:
    """The CPU seconds of each part, for one home folder that has been synced."""

    def __init__(self, home: Path, repo: Path | None) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self._home = home
        with self._timing(STARTING):
            run(home, sys.executable, "-c", f"import gc, os; gc.disable(); {LIBRARIES}; os._exit(0)")
        self._read_cursor()
        self._read_claude_code()
        with closing(sqlite3.connect(home / STORE)) as store:
            self._write_copy_of(store)
            if repo:
                self._compare_commits(store, repo)

    def best_wall_seconds(self) -> float:
        """Give the time that it takes if the cores share all but the start, and one of them writes."""
        starting = self.seconds[STARTING]
        shared = (sum(self.seconds.values()) - starting) / len(os.sched_getaffinity(0))
        return starting + max(shared, self.seconds[WRITING] + self.seconds[INDEXING])

    def report(self, peer_seconds: float | None = None) -> None:
        for part, seconds in self.seconds.items():
            report(f"Its floor: {part}", seconds * 1000, "ms of CPU")
        wall = self.best_wall_seconds()
        beside = f"{wall / peer_seconds:.2f} × the peer" if peer_seconds else ""
        report("Its floor in all, on these cores", wall * 1000, "ms", beside)

    @contextmanager
    def _timing(self, part: str) -> Iterator[None]:
        began = _cpu_seconds()
        yield
        self.seconds[part] += _cpu_seconds() - began

    def _read_cursor(self) -> None:
        if not (self._home / CURSOR).exists():
            return
        query = "SELECT CAST(value AS BLOB) FROM cursorDiskKV WHERE key > ? AND key < ?"
        with closing(sqlite3.connect(self._home / CURSOR)) as database:
            for prefix, shape in CURSOR_SHAPES.items():
                rows = database.execute(query, (f"{prefix}:", f"{prefix};"))
                self._decode((value for (value,) in rows if value), msgspec.json.Decoder(shape))

    def _read_claude_code(self) -> None:
        for path in self._home.glob(".claude/projects/**/*.jsonl"):
            with path.open("rb", buffering=2**18) as lines:
                self._decode(lines, RECORD)

    def _decode(self, records: Iterator[bytes], decoder: msgspec.json.Decoder[Any]) -> None:
        while True:
            with self._timing(READING):
                some = list(islice(records, RECORDS_AT_ONCE))
            if not some:
                return
            with self._timing(DECODING):
                for record in some:
                    try:  # noqa: SIM105  # `suppress` would be timed too
                        decoder.decode(record)
                    except (msgspec.DecodeError, UnicodeError):
                        pass

    def _write_copy_of(self, store: sqlite3.Connection) -> None:
        """Write the store's rows again in one transaction, with no journal, and each index after its rows."""
        query = "SELECT name, sql FROM sqlite_master WHERE sql LIKE ? AND name NOT GLOB '*_search_*'"
        tables = dict(store.execute(f"{query} AND name NOT GLOB 'sqlite_*'", ["CREATE TABLE%"]))
        indexes = dict(store.execute(query, ["CREATE%INDEX%"]))
        searches = dict(store.execute(query, ["CREATE VIRTUAL TABLE%fts5(%"]))
        with tempfile.TemporaryDirectory() as folder, closing(sqlite3.connect(f"{folder}/copy")) as copy:
            copy.executescript("PRAGMA page_size = 8192; PRAGMA journal_mode = OFF; BEGIN")
            for name, definition in tables.items():
                cursor = store.execute(f'SELECT * FROM "{name}"')
                insert = f'INSERT INTO "{name}" VALUES ({", ".join("?" * len(cursor.description))})'
                copy.execute(definition)
                while rows := cursor.fetchmany(RECORDS_AT_ONCE):
                    # `sqlite3` is slow to bind None, and SQLite takes this for NULL too.
                    rows = [[float("nan") if value is None else value for value in row] for row in rows]
                    with self._timing(WRITING):
                        copy.executemany(insert, rows)
            with self._timing(WRITING):
                for definition in indexes.values():
                    copy.execute(definition)
            with self._timing(INDEXING):
                for name, definition in searches.items():
                    copy.execute(definition)
                    copy.execute(f"INSERT INTO {name} ({name}) VALUES ('rebuild')")
                copy.commit()

    def _compare_commits(self, store: sqlite3.Connection, repo: Path) -> None:
        def hashes(condition: str) -> bytes:
            query = f"SELECT commit_hash FROM commits WHERE {condition} ORDER BY committed_at"
            return "".join(f"{commit}\n" for (commit,) in store.execute(query)).encode()

        recorded = hashes("1")
        linked = hashes("key IN (SELECT commit_key FROM links)")
        each_commit = ("git", "diff-tree", "--stdin", "-r", "-M")
        with self._timing(COMPARING):
            run(self._home, *each_commit, "--raw", "--format=raw", cwd=repo, stdin=recorded)
            run(self._home, *each_commit, "-p", "-U0", cwd=repo, stdin=linked)


def _cpu_seconds() -> float:
    """Of this process, and of its children that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path, help="a scratch home folder that has been synced")
    parser.add_argument("--repo", type=Path, help="the repository that its conversations worked in")
    parser.add_argument("--peer-seconds", type=float, help="how long the peer has just taken to index it")
    args = parser.parse_args()
    bring_into_memory(args.home)
    Floor(args.home.resolve(), args.repo).report(args.peer_seconds)


if __name__ == "__main__":
    main()
