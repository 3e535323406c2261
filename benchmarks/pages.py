"""How long the page takes to answer, on a real project and on a conversation of 70,000 messages.

    python benchmarks/pages.py CLONE

CLONE is a clone of github.com/entireio/cli with its branch `entire/checkpoints/v1`. A time runs from the
request to the last byte of the answer, so it leaves out the browser's drawing.
"""

from __future__ import annotations

import json
import re
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from urllib.parse import quote
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from link_corpus import Corpus, build, git
from mcp_client import scratch_env
from timing import median_ms, report, run

PROGRAM = shutil.which("cursor-chat-history-mcp", path=sysconfig.get_path("scripts")) or ""
RUNS = 7
FILE_LINES = 2000
FILES_EACH_WAY = 2
MERGES = 100
LONG_MESSAGES = 70_000
MESSAGES_IN_A_TURN = 7
SEARCHES = ("shadow branch", "test", "why did we stop using go-git for checkout")


class Pages:
    def __init__(self, url: str) -> None:
        self._opener = build_opener(ProxyHandler({}), HTTPCookieProcessor)
        with self._opener.open(url) as home:
            self._base = home.url.removesuffix("/")

    def get(self, address: str) -> str:
        with self._opener.open(self._base + address) as response:
            return str(response.read().decode())

    def median_ms(self, address: str) -> float:
        return median_ms(partial(self.get, address), RUNS)

    def once_ms(self, address: str) -> float:
        return median_ms(partial(self.get, address), 1)


@contextmanager
def served(corpus: Corpus) -> Iterator[Pages]:
    run(corpus.home, PROGRAM, "sync", cwd=corpus.repo)
    with subprocess.Popen(
        [PROGRAM, "open", "--no-browser"],
        env=scratch_env(corpus.home),
        cwd=corpus.repo,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as server:
        try:
            assert server.stdout
            yield Pages(server.stdout.readline().strip())
        finally:
            server.terminate()


def time_files(pages: Pages, project: str, repo: Path) -> None:
    paths = git(repo, "ls-files", "*.go").split()
    lengths = {path: (repo / path).read_bytes().count(b"\n") for path in paths}
    paths.sort(key=lengths.__getitem__)
    shorter = [path for path in paths if lengths[path] < FILE_LINES]
    longer = paths[len(shorter) :]
    for path in [*shorter[-FILES_EACH_WAY:], *longer[:FILES_EACH_WAY]]:
        blame = median_ms(partial(git, repo, "blame", path), RUNS)
        address = f"{project}/file/{path}"
        first = pages.once_ms(address)
        whole = pages.median_ms(address)
        traced = pages.median_ms(f"{address}?moves=followed")
        beside = f"blame {blame:.0f} ms; first visit {first:.0f} ms; with moved lines {traced:,.0f} ms"
        report(f"{Path(path).name}, {lengths[path]:,} lines", whole, "ms", beside)
        lines = range(50, lengths[path], 100)
        time_each(pages, "  a line's reasons", [f"{project}/reasons/{path}?line={line}" for line in lines])
        time_each(pages, "  the file, opened at a line", [f"{address}?line={line}" for line in lines])


def time_each(pages: Pages, what: str, addresses: list[str]) -> None:
    """Visit each once, and so with nothing of it remembered."""
    times = sorted(map(pages.once_ms, addresses))
    nearly_slowest = times[len(times) * 95 // 100]
    beside = f"{len(times)} pages; 95th percentile {nearly_slowest:.0f} ms; slowest {times[-1]:.0f} ms"
    report(what, statistics.median(times), "ms", beside)


def time_other_pages(pages: Pages, project: str, corpus: Corpus) -> None:
    report("Home", pages.median_ms("/"), "ms")
    report("A folder", pages.median_ms(f"{project}/folder/cmd/entire/cli"), "ms")
    for words in SEARCHES:
        report(f"Search for {words!r}", pages.median_ms(f"/search?q={quote(words)}"), "ms")
    command = [PROGRAM, "list", "--json", "--limit", "1000"]
    listed = json.loads(subprocess.check_output(command, env=scratch_env(corpus.home), cwd=corpus.repo))
    ids = [conversation["conversationId"] for conversation in listed["conversations"]]
    time_each(pages, "Each conversation", [f"/conversation/{name}" for name in ids])
    time_each(pages, "Each labelled commit", [f"/commit/{commit}" for commit in sorted(corpus.labels)])
    merges = git(corpus.repo, "rev-list", "--merges", "--first-parent", f"-{MERGES}", "HEAD").split()
    time_each(pages, "Each of the last pull requests", [f"/commit/{merge}" for merge in merges])


def write_long_conversation(corpus: Corpus) -> str:
    """Each turn has a prompt, a thought, a reply, three tool calls of which one is an edit, and a summary."""
    session = str(uuid.UUID(int=LONG_MESSAGES))
    paths = git(corpus.repo, "ls-files", "*.go").split()
    moment = datetime(2026, 3, 1, tzinfo=UTC)
    parent = None
    folder = next(corpus.home.glob(".claude/projects/*"))
    with (folder / f"{session}.jsonl").open("w", encoding="utf-8") as transcript:
        for turn in range(LONG_MESSAGES // MESSAGES_IN_A_TURN):
            for role, block in _turn(turn, corpus.repo / paths[turn % len(paths)]):
                moment += timedelta(seconds=1)
                record = {
                    "type": role,
                    "uuid": str(uuid.uuid4()),
                    "parentUuid": parent,
                    "cwd": str(corpus.repo),
                    "timestamp": moment.isoformat(),
                    "message": {"role": role, "content": [block]},
                }
                parent = record["uuid"]
                transcript.write(json.dumps(record) + "\n")
    return session


def _turn(number: int, file: Path) -> Iterator[tuple[str, dict[str, object]]]:
    prose = f"Step {number} needs **a retry** around `write`, because the lock may be held. " * 4
    code = "\n".join(f"\tattempt{number} := retry({line}, writeCheckpoint)" for line in range(8))
    calls = {
        "Read": {"file_path": str(file)},
        "Edit": {"file_path": str(file), "old_string": "\treturn write()", "new_string": code},
        "Bash": {"command": f"go test -run TestStep{number} ./..."},
    }
    yield "user", {"type": "text", "text": f"Make step {number} survive a held lock."}
    yield "assistant", {"type": "thinking", "thinking": prose}
    yield "assistant", {"type": "text", "text": prose}
    for name, arguments in calls.items():
        yield "assistant", {"type": "tool_use", "id": f"{name}{number}", "name": name, "input": arguments}
        yield "user", {"type": "tool_result", "tool_use_id": f"{name}{number}", "content": "ok"}
    yield "assistant", {"type": "text", "text": f"Done.\n\n```go\n{code}\n```"}


def time_long_conversation(pages: Pages, session: str) -> None:
    address = f"/conversation/{session}"
    assert f"of {LONG_MESSAGES:,}" in pages.get(address)
    for message in (1, LONG_MESSAGES // 2, LONG_MESSAGES):
        what = f"{LONG_MESSAGES:,} messages, at message {message:,}"
        report(what, pages.median_ms(f"{address}?message={message}"), "ms")


def main(source: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        corpus = build(source, Path(scratch).resolve() / "corpus")
        with served(corpus) as pages:
            time.sleep(1)  # as long as a browser takes to start
            project = re.findall(r"/project/\w+", pages.get("/"))[0]
            time_files(pages, project, corpus.repo)
            time_other_pages(pages, project, corpus)
        session = write_long_conversation(corpus)
        with served(corpus) as pages:
            time_long_conversation(pages, session)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
