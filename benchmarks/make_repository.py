"""Build a repository of any size, some of whose commits were written in Claude Code conversations."""

from __future__ import annotations

import json
import random
import string
import subprocess
from datetime import UTC, datetime
from pathlib import Path

from mcp_client import scratch_env

END_S, GAP_S, FILES = 1_767_225_600, 300, 2000


def build(home: Path, commits: int, conversations: int) -> Path:
    """Commits are five minutes apart, and the conversations are spread evenly among them."""
    repo, folder = home / "repo", home / ".claude/projects/repo"
    folder.mkdir(parents=True)
    subprocess.run(["git", "init", "-q", "-b", "main", repo], env=scratch_env(home), check=True)
    stream = []
    for n in range(commits):
        at, path, line = (
            END_S - (commits - n) * GAP_S,
            f"src/d{n % 40}/f{n % FILES}.py",
            f"setting_number = {n}",
        )
        stream.append(f"commit refs/heads/main\ncommitter Dev <dev@example.com> {at} +0000\ndata 4\nWork\n")
        stream.append(f"M 644 inline {path}\ndata {len(line)}\n{line}\n")
        if (commits - 1 - n) % (commits // conversations) == 0:
            (folder / f"chat{n}.jsonl").write_text(_transcript(repo, path, line, at - 60))
    _import_commits(home, repo, stream)
    return repo


def with_long_chat(home: Path, turns: int) -> Path:
    """Build one in which a single conversation adds a function in each turn, and commits every tenth."""
    repo, folder = home / "repo", home / ".claude/projects/repo"
    folder.mkdir(parents=True)
    subprocess.run(["git", "init", "-q", "-b", "main", repo], env=scratch_env(home), check=True)
    chance = random.Random(turns)
    words = ["".join(chance.choices(string.ascii_lowercase, k=7)) for _ in range(2000)]
    transcript = []
    stream = []
    for n in range(turns):
        at, path = END_S - (turns - n) * GAP_S, f"src/d{n % 40}/f{n}.py"
        names = chance.sample(words, 40)
        code = "".join(f"{name}_limit = compute_limit({n}, '{name}')\n" for name in names[:8])
        request = f"Customers wait too long, so change the limit because of {' '.join(names)}."
        transcript.append(_transcript(repo, path, code, at - 60, request, call=f"t{n}"))
        if n % 10 == 0:
            last = at + 9 * GAP_S
            stream.append(
                f"commit refs/heads/main\ncommitter Dev <dev@example.com> {last} +0000\ndata 4\nWork\n"
            )
        stream.append(f"M 644 inline {path}\ndata {len(code)}\n{code}\n")
    (folder / "long.jsonl").write_text("".join(transcript))
    _import_commits(home, repo, stream)
    return repo


def with_a_reason(home: Path) -> Path:
    """Build a small one, in whose `rates.py` of 500 lines a conversation wrote some for a reason."""
    repo = home / "explained"
    subprocess.run(["git", "init", "-q", repo], env=scratch_env(home), check=True)
    lines = [f"rate_of_tier_{n} = compute_rate(basket, tier={n})\n" for n in range(500)]
    (repo / "rates.py").write_text("".join(lines))
    (repo / "other.py").touch()
    folder = home / ".claude/projects/explained"
    folder.mkdir(parents=True)
    request = "Each tier must be computed apart, because the auditors compare them."
    (folder / "rates.jsonl").write_text(_transcript(repo, "rates.py", "".join(lines[:20]), END_S, request))
    return repo


def _import_commits(home: Path, repo: Path, stream: list[str]) -> None:
    subprocess.run(
        ["git", "fast-import", "--quiet"],
        input="".join(stream).encode(),
        cwd=repo,
        env=scratch_env(home),
        check=True,
    )
    subprocess.run(["git", "reset", "-q", "--hard"], cwd=repo, env=scratch_env(home), check=True)


def _transcript(repo: Path, path: str, line: str, at: int, request: str = "", call: str = "t") -> str:
    writing = {
        "type": "tool_use",
        "id": call,
        "name": "Write",
        "input": {"file_path": f"{repo}/{path}", "content": line},
    }
    said = [
        ("user", request or f"Customers wait too long for {path}, so please change it to use {line}."),
        ("assistant", [writing]),
        ("user", [{"type": "tool_result", "tool_use_id": call}]),
    ]
    envelope = {"cwd": str(repo), "timestamp": datetime.fromtimestamp(at, UTC).isoformat()}
    return "".join(
        json.dumps({"type": role, "message": {"content": c}, **envelope}) + "\n" for role, c in said
    )
