"""How much more each command costs on ten times the turns, conversations or commits, in CPU time.

    python benchmarks/growth.py

Run it with the Python that the program is installed for, on Linux or macOS.
"""

from __future__ import annotations

import json
import os
import shutil
import sysconfig
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import make_repository
from link_corpus import git
from timing import run

PROGRAM = shutil.which("cursor-chat-history-mcp", path=sysconfig.get_path("scripts")) or ""

HISTORIES: dict[str, Callable[[Path, int], Path]] = {
    "200 turns": lambda home, times: make_repository.with_long_chat(home, 200 * times),
    "200 conversations": lambda home, times: make_repository.build(home, 2000, 200 * times),
    "2,000 commits": lambda home, times: make_repository.build(home, 2000 * times, 200),
}


def commands_for(repo: Path, conversation_id: str) -> dict[str, list[str]]:
    file = git(repo, "show", "--format=", "--name-only").split()[-1]
    everything = f"{git(repo, 'rev-list', '--max-parents=0', 'HEAD').strip()}..HEAD"
    return {
        "search": ["search", "customers wait"],
        "list": ["list"],
        "stats": ["stats"],
        "show": ["show", conversation_id],
        "show --handoff": ["show", conversation_id, "--handoff"],
        "why FILE:LINE": ["why", f"{file}:1"],
        "why FILE": ["why", file],
        "why COMMIT": ["why", "HEAD"],
        "why FIRST..HEAD": ["why", everything],
        "why FIRST..HEAD --format markdown": ["why", everything, "--format", "markdown"],
        "export": ["export", "--format", "json"],
        "claudemd generate --dry-run": ["claudemd", "generate", "--dry-run"],
        "share push --dry-run": ["share", "push", "--dry-run"],
        "recall enable": ["recall", "enable"],
        "forget": ["forget", conversation_id, "--yes"],
    }


def cpu_seconds(action: Callable[[], object]) -> float:
    """Count the time of every process that the action starts and waits for."""
    before = os.times()
    action()
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def costs(home: Path, repo: Path) -> dict[str, float]:
    git(home, "clone", "--quiet", "--bare", "--shared", str(repo), "remote.git")
    git(repo, "remote", "add", "origin", str(home / "remote.git"))
    git(repo, "fetch", "--quiet", "origin")
    git(repo, "config", "user.name", "Dev")
    git(repo, "config", "user.email", "dev@example.com")
    program = partial(run, home, PROGRAM, cwd=repo)
    found = {"sync": cpu_seconds(partial(program, "sync"))}
    listed = json.loads(program("list", "--json"))["conversations"]
    for name, arguments in commands_for(repo, listed[0]["conversationId"]).items():
        found[name] = cpu_seconds(partial(program, *arguments))
    return found


def main() -> None:
    columns = []
    for build in HISTORIES.values():
        with tempfile.TemporaryDirectory() as scratch:
            homes = {times: Path(scratch, str(times)).resolve() for times in (1, 10)}
            small, large = (costs(home, build(home, times)) for times, home in homes.items())
        columns.append({name: f"{large[name] / small[name]:.1f} × {small[name]:.1f} s" for name in small})
    print("| Command |", " | ".join(f"Ten times {name}" for name in HISTORIES), "|")
    print("|---" * (len(HISTORIES) + 1) + "|")
    for name in columns[0]:
        print(f"| `{name}` |", " | ".join(column[name] for column in columns), "|")


if __name__ == "__main__":
    main()
