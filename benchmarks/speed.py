"""Measure the product's speed as a Markdown table, on Linux. Everything runs under scratch home folders."""

from __future__ import annotations

import argparse
import itertools
import json
import random
import shutil
import sqlite3
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import link_corpus
import make_repository
from mcp_client import Client, scratch_env
from timing import STORE, bring_into_memory, median_ms, megabytes_in, report, run, seconds_and_mb

TURNS_WITH_PEER = 5
COMMON_QUERIES = ("error function test", "cache query", "the", "retry timeout config", "should not use token")
AFTER_A_MESSAGE = "`why FILE:LINE` after one new message"
EMPTY_COMMAND = """import sqlite3, typer
def command(limit: int = 5): sqlite3.connect(":memory:")
typer.run(command)"""
QUESTIONS = (
    "why does the request time out when we retry",
    "where did we fix the cache for the user query",
    "which database index did we add",
)


@dataclass
class Bench:
    program: str
    peer: str | None
    scratch: Path

    def profile(self, conversations: int, messages: int) -> Path:
        """Made by another process, so that its memory is not counted in the next one's peak."""
        home = self.scratch / f"profile-{conversations}x{messages}"
        home.mkdir()
        sizes = "--conversations", str(conversations), "--messages", str(messages)
        run(
            home,
            sys.executable,
            Path(__file__).with_name("make_cursor_history.py").resolve(),
            "--home",
            home,
            *sizes,
        )
        return home

    def first_sync(self, name: str, home: Path, cwd: Path | None = None, *, with_peer: bool = False) -> None:
        source = megabytes_in(home / ".config") or megabytes_in(home / ".claude")
        bring_into_memory(home)
        ours = []
        theirs = []
        # The two take turns, so that each meets the same noise.
        for _ in range(TURNS_WITH_PEER if self.peer and with_peer else 1):
            for made in (".local", ".cache"):
                shutil.rmtree(home / made, ignore_errors=True)
            ours.append(seconds_and_mb(home, self.program, "sync", cwd=cwd))
            if self.peer and with_peer:
                theirs.append(seconds_and_mb(home, self.peer, "index"))
        seconds, memory = map(statistics.median, zip(*ours, strict=True))
        beside = ["", ""]
        if theirs:
            peer_seconds, peer_memory = map(statistics.median, zip(*theirs, strict=True))
            ratios = sorted(own[0] / other[0] for own, other in zip(ours, theirs, strict=True))
            spread = f"{statistics.median(ratios):.2f} × ({ratios[0]:.2f} to {ratios[-1]:.2f})"
            beside = [f"peer {peer_seconds:.1f} s, {spread}", f"peer {peer_memory:.0f} MB"]
        report(f"First sync, {name}", seconds, "s", beside[0])
        report("Its peak memory", memory, "MB", beside[1])
        report("The store", megabytes_in(home / ".local"), "MB", f"source {source:.0f} MB")
        if theirs:
            self.floor(home, cwd, peer_seconds)

    def floor(self, home: Path, repo: Path | None, peer_seconds: float) -> None:
        """Measured by another process, so that its memory is not counted in the next one's peak."""
        script = Path(__file__).with_name("sync_floor.py").resolve()
        options = ["--peer-seconds", str(peer_seconds), *(["--repo", str(repo)] if repo else [])]
        print(run(home, sys.executable, script, home, *options).decode(), end="", flush=True)

    def serve(self, home: Path, cwd: Path | None = None) -> Client:
        client = Client(self.program, scratch_env(home), cwd or home)
        when_complete(client, "list_conversations")
        return client

    def look_ups(self, home: Path, *, with_peer: bool) -> None:
        needles = json.loads((home / "needles.json").read_text())
        words, common = itertools.cycle(needle["word"] for needle in needles), itertools.cycle(COMMON_QUERIES)
        beside = ["", ""]
        if self.peer and with_peer:
            with Client(self.peer, scratch_env(home), home, "mcp") as peer:

                def recall(queries: Iterator[str]) -> None:
                    peer.request("tools/call", name="recall", arguments={"query": next(queries)})

                beside = [
                    f"peer {median_ms(partial(recall, queries)):,.1f} ms" for queries in (words, common)
                ]
        with self.serve(home) as client:
            tops = [client.call("search_conversations", query=n["word"])["conversations"][0] for n in needles]
            right = sum(
                top["conversationId"] == n["conversationId"] and n["word"] in top["excerpts"][0]["text"]
                for top, n in zip(tops, needles, strict=True)
            )
            report("Planted words that come first, with their excerpt", 100 * right / len(needles), "%")
            report(
                "Search, rare word",
                median_ms(lambda: client.call("search_conversations", query=next(words))),
                "ms",
                beside[0],
            )
            report(
                "Search, common words",
                median_ms(lambda: client.call("search_conversations", query=next(common))),
                "ms",
                beside[1],
            )
            chat, file = tops[0]["conversationId"], f"{needles[0]['workspace']}/{tops[0]['relevantFiles'][0]}"
            for what, ask in {
                "List": partial(client.call, "list_conversations"),
                "One conversation by id, refresh included": partial(
                    client.call, "get_conversation", conversationId=chat, summaryOnly=True
                ),
                "Conversations with their commits": partial(client.call, "list_conversation_commits"),
                "File context": partial(client.call, "get_file_context", filePath=file),
                "Analytics": partial(client.call, "get_conversation_analytics"),
            }.items():
                report(what, median_ms(ask), "ms")
            outline = partial(
                when_complete, client, "get_conversation", conversationId=chat, summaryOnly=True
            )
            report(
                "By id, after one new message in Cursor",
                median_ms(outline, 15, partial(add_message, home, chat)),
                "ms",
            )

    def by_meaning(self, home: Path, model: Path) -> None:
        seconds, memory = seconds_and_mb(home, self.program, "meaning", "enable", "--model", str(model))
        report("Indexing meanings", seconds, "s", f"{memory:.0f} MB")
        questions = itertools.cycle(QUESTIONS)
        with self.serve(home) as client:

            def ask() -> None:
                client.call("search_conversations", query=next(questions))

            report("A server's first search by meaning", median_ms(ask, 1), "ms")
            report("Search by meaning", median_ms(ask), "ms")
        run(home, self.program, "meaning", "disable")

    def start_up(self, home: Path) -> None:
        def fresh() -> None:
            shutil.rmtree(home / ".local", ignore_errors=True)

        def handshake() -> None:
            Client(self.program, scratch_env(home), home).__exit__()

        def python(code: str) -> float:
            return median_ms(partial(run, home, sys.executable, "-c", code), 9)

        sdk, typer = python("import mcp.server, os; os._exit(0)"), python("import typer")
        report(
            "Start to handshake, first sync still to do",
            median_ms(handshake, 9, fresh),
            "ms",
            f"importing the SDK {sdk:,.0f} ms",
        )
        for flag in ("--help", "--version"):
            report(
                f"`{flag}`",
                median_ms(partial(run, home, self.program, flag), 9),
                "ms",
                f"importing typer {typer:.0f} ms",
            )

    def hooks(self, name: str, home: Path) -> None:
        """Each run waits for the sync that the last one started, so that they do not compete for a core."""

        def rest() -> None:
            time.sleep(0.3)
            run(home, self.program, "sync")

        repo, bare = home / "hooked", median_ms(partial(run, home, sys.executable, "-c", "pass"))
        run(home, "git", "init", "-q", repo)
        commit = partial(
            run,
            home,
            "git",
            "-c",
            "user.name=Dev",
            "-c",
            "user.email=dev@example.com",
            "commit",
            "--allow-empty",
            "-m",
            "Work",
            cwd=repo,
        )
        without = median_ms(commit)
        for installer in ("install-cursor-hook", "install-git-hook"):
            run(home, self.program, "link", installer, cwd=repo)
        for event, prepare in (("afterFileEdit", lambda: None), ("stop", rest)):
            payload = {
                "hook_event_name": event,
                "conversation_id": "c",
                "file_path": f"{repo}/a.py",
                "edits": [{"new_string": "x"}],
            }
            fire = partial(
                run, home, home / ".cursor/hooks/cursor-history-link.sh", stdin=json.dumps(payload).encode()
            )
            report(
                f"`{event}` hook, {name}",
                median_ms(fire, 11, prepare),
                "ms",
                f"`python -c pass` {bare:.1f} ms",
            )
        report(f"Added to a commit by the git hook, {name}", median_ms(commit, 11, rest) - without, "ms")
        rest()

    def recall(self, name: str, home: Path) -> None:
        """The hook and a bare Python take turns, so that each meets the same noise."""
        repo = make_repository.with_a_reason(home)
        run(home, self.program, "recall", "enable", cwd=repo)
        script = home / ".claude/hooks/chat-history-link.sh"
        times = defaultdict(list)
        for session in range(41):
            times["bare"].append(median_ms(partial(run, home, sys.executable, "-c", "pass"), 1))
            for what, file in (("speaks", "rates.py"), ("has nothing to say", "other.py")):
                read = {"tool_name": "Read", "tool_input": {"file_path": str(repo / file)}}
                payload = {
                    "hook_event_name": "PostToolUse",
                    "session_id": str(session),
                    "cwd": str(repo),
                    **read,
                }
                start = time.perf_counter()
                answer = run(home, script, stdin=json.dumps(payload).encode())
                times[what].append((time.perf_counter() - start) * 1000)
                assert bool(answer) == (what == "speaks")
        bare = statistics.median(times.pop("bare"))
        for what, own in times.items():
            taken = statistics.median(own)
            report(f"Recall hook that {what}, {name}", taken, "ms", f"{taken / bare:.1f} × `python -c pass`")

    def repository(self, commits: int, conversations: int) -> None:
        repo = make_repository.build(
            home := self.scratch / f"repository-{commits}-{conversations}", commits, conversations
        )
        self.first_sync(f"{commits:,} commits and {conversations:,} conversations", home, repo)
        self.link_queries(home, repo, link_corpus.git(repo, "show", "--format=", "--name-only").strip(), 1)

    def questions(self, home: Path, repo: Path, questions: dict[str, list[str]]) -> None:
        """Whole commands. They take turns, so that each meets the same noise."""
        commands = {"typer": [sys.executable, "-c", "import typer"]}
        commands |= {name: [self.program, *arguments] for name, arguments in questions.items()}
        commands["A typer command that only opens SQLite"] = [sys.executable, "-c", EMPTY_COMMAND]
        times = defaultdict(list)
        for file in random.Random(0).choices(written_files(home, repo), k=15):
            commands["`why FILE`, of any that a conversation wrote in"] = [self.program, "why", file]
            for name, command in commands.items():
                if name == AFTER_A_MESSAGE:
                    add_prompt(home, repo)
                times[name].append(median_ms(partial(run, home, *command, cwd=repo), 1))
        typer = statistics.median(times.pop("typer"))
        for name, own in times.items():
            taken = statistics.median(own)
            report(name, taken, "ms", f"{taken / typer:.1f} × importing typer ({typer:.0f} ms)")

    def long_work(self, home: Path, repo: Path) -> None:
        """What chooses reasons for a whole history, beside its first sync."""
        run(home, "git", "clone", "--quiet", "--bare", "--shared", repo, "remote.git")
        for arguments in (("remote", "add", "origin", home / "remote.git"), ("fetch", "--quiet", "origin")):
            run(home, "git", *arguments, cwd=repo)
        for setting in (("user.name", "Dev"), ("user.email", "dev@example.com")):
            run(home, "git", "config", *setting, cwd=repo)
        shutil.rmtree(home / ".local")
        sync, _ = seconds_and_mb(home, self.program, "sync", cwd=repo)
        for command in ("share push --yes", "recall enable"):
            seconds, memory = seconds_and_mb(home, self.program, *command.split(), cwd=repo)
            report(f"`{command}`", seconds, "s", f"{seconds / sync:.2f} × the first sync; {memory:.0f} MB")

    def link_queries(self, home: Path, repo: Path, file: str, line: int, function: str = "") -> None:
        at_line = ["why", f"{file}:{line}"]
        questions = {
            "`search`": ["search", Path(file).stem],
            "`list`": ["list"],
            "`why FILE:LINE`": at_line,
            AFTER_A_MESSAGE: at_line,
            "`why FILE`": ["why", file],
            **({"`why FILE:FUNCTION`": ["why", f"{file}:{function}"]} if function else {}),
            "`why HEAD~40...HEAD`": ["why", "HEAD~40...HEAD"],
            "The same with `--json`, which explains every conversation": ["why", "HEAD~40...HEAD", "--json"],
        }
        self.questions(home, repo, questions)
        blame = median_ms(partial(run, home, "git", "blame", f"-L{line},{line}", file, cwd=repo), 9)
        with self.serve(home, repo) as client:
            results = client.call("list_conversation_commits", filePath=file, limit=50)["results"]
            commit = next(item["commit"]["commitHash"] for result in results for item in result["commits"])
            words = itertools.cycle(COMMON_QUERIES)
            taken = median_ms(lambda: client.call("search_conversations", query=next(words)))
            report("Search, with fates", taken, "ms")
            for what, ask in {
                "List, with fates": partial(client.call, "list_conversations"),
                "A commit's conversations": partial(
                    client.call, "get_commit_conversations", commitHash=commit
                ),
                "Conversations with their commits": partial(client.call, "list_conversation_commits"),
                "File context": partial(client.call, "get_file_context", filePath=file),
            }.items():
                report(what, median_ms(ask), "ms")
            taken = median_ms(partial(client.call, "get_file_context", filePath=file, startLine=line), 9)
            report("File context with a line", taken, "ms", f"`git blame` {blame:,.0f} ms")


def when_complete(client: Client, tool: str, **arguments: object) -> None:
    while client.call(tool, **arguments).get("indexIncomplete"):
        time.sleep(0.05)


def written_files(home: Path, repo: Path) -> list[str]:
    """List the checkout's files that have, or once had, a conversation's lines."""
    with closing(sqlite3.connect(home / STORE)) as store:
        paths = store.execute("SELECT DISTINCT path FROM link_lines ORDER BY path").fetchall()
    return [path for (path,) in paths if (repo / path).is_file()]


def add_prompt(home: Path, repo: Path) -> None:
    """Add a prompt to a conversation of Claude Code's that is going on."""
    record = {
        "type": "user",
        "cwd": str(repo),
        "timestamp": datetime.now(UTC).isoformat(),
        "message": {"role": "user", "content": f"One more question, at {time.time()}"},
    }
    with (next(home.glob(".claude/projects/*")) / "going-on.jsonl").open("a", encoding="utf-8") as transcript:
        transcript.write(json.dumps(record) + "\n")


def add_message(home: Path, chat: str) -> None:
    with (
        closing(sqlite3.connect(home / ".config/Cursor/User/globalStorage/state.vscdb")) as database,
        database,
    ):
        key, bubble = f"composerData:{chat}", str(time.time_ns())
        composer = json.loads(
            database.execute("SELECT value FROM cursorDiskKV WHERE key = ?", (key,)).fetchone()[0]
        )
        composer["fullConversationHeadersOnly"].append({"bubbleId": bubble, "type": 1})
        rows = {f"bubbleId:{chat}:{bubble}": {"type": 1, "text": "One more question"}, key: composer}
        database.executemany(
            "INSERT INTO cursorDiskKV VALUES (?, ?)", [(k, json.dumps(v)) for k, v in rows.items()]
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="cursor-chat-history-mcp", help="installed for this same Python")
    parser.add_argument("--peer", help="the deja-vu binary, to measure in the same run")
    parser.add_argument("--corpus", type=Path, help="a clone of entireio/cli")
    parser.add_argument("--small-corpus", type=Path, help="a clone of hutusi/amytis")
    parser.add_argument("--model", type=Path, help="a model's folder, to search the corpus by meaning")
    parser.add_argument(
        "--large", action="store_true", help="also measure at ten times the size (8 GB of disk)"
    )
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.program, args.peer, Path(scratch))
        print("| What | Measured | Beside |\n|---|---|---|")
        for conversations, messages in [(2000, 50), *([(20_000, 50), (1, 70_000)] if args.large else [])]:
            home, is_usual = bench.profile(conversations, messages), conversations == 2000
            bench.first_sync(f"{conversations:,} × {messages:,} messages", home, with_peer=is_usual)
            bench.look_ups(home, with_peer=is_usual)
            if is_usual:
                bench.start_up(home)
            shutil.rmtree(home)
        for conversations in (10, 10_000):
            run(home := bench.profile(conversations, 2), bench.program, "sync")
            bench.hooks(f"{conversations:,} conversations", home)
            bench.recall(f"{conversations:,} conversations", home)
        for sizes in [(10_000, 200), *([(100_000, 200), (10_000, 2000)] if args.large else [])]:
            bench.repository(*sizes)
        if args.corpus:
            corpus = link_corpus.build(args.corpus, bench.scratch / "corpus")
            bench.first_sync("entireio/cli", corpus.home, corpus.repo, with_peer=True)
            bench.link_queries(
                corpus.home, corpus.repo, "cmd/entire/cli/explain.go", 200, "runExplainCheckpoint"
            )
            if args.model:
                bench.by_meaning(corpus.home, args.model.resolve())
            bench.long_work(corpus.home, corpus.repo)
        if args.small_corpus:
            corpus = link_corpus.build(args.small_corpus, bench.scratch / "small")
            bench.first_sync("hutusi/amytis", corpus.home, corpus.repo, with_peer=True)


if __name__ == "__main__":
    main()
