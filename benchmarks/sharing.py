#!/usr/bin/env python3
"""Measure sharing: what a clone with no transcripts can answer, and what a push and a pull cost."""

from __future__ import annotations

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import make_repository
from answers import reasons_found
from link_corpus import build, git
from mcp_client import Client, scratch_env

IDENTITY = {"GIT_COMMITTER_NAME": "Dev", "GIT_COMMITTER_EMAIL": "dev@example.com"}


def timed(program: str, home: Path, repo: Path, *arguments: str) -> float:
    start = time.perf_counter()
    environment = scratch_env(home) | IDENTITY
    subprocess.run([program, *arguments], env=environment, cwd=repo, check=True, capture_output=True)
    return round(time.perf_counter() - start, 1)


def share(program: str, home: Path, repo: Path, team: Path) -> dict[str, float]:
    """Push from the author's machine, and pull into `team`, which gets a home and a clone of its own."""
    remote = team / "remote.git"
    (team / "home").mkdir(parents=True)
    git(team, "clone", "--quiet", "--bare", "--shared", str(repo), str(remote))
    git(team, "clone", "--quiet", "--shared", str(remote), "repo")
    git(repo, "remote", "add", "origin", str(remote))
    timed(program, home, repo, "sync")
    figures = {
        "push s": timed(program, home, repo, "share", "push", "--yes"),
        "push again s": timed(program, home, repo, "share", "push", "--yes"),
        "pull s": timed(program, team / "home", team / "repo", "share", "pull"),
        "pull again s": timed(program, team / "home", team / "repo", "share", "pull"),
    }
    ref = git(remote, "for-each-ref", "--format=%(refname)", "refs/notes").strip()
    sizes = [int(row.split()[3]) for row in git(remote, "ls-tree", "-rl", ref).splitlines()]
    packing = ["git", "-C", str(remote), "pack-objects", "--revs", "--stdout", "--quiet"]
    packed = subprocess.run(packing, input=ref.encode(), capture_output=True, check=True).stdout
    return figures | {"notes": len(sizes), "kB": sum(sizes) // 1000, "packed kB": len(packed) // 1000}


def on_corpus(program: str, clone: Path, labels: Path, scratch: Path) -> dict[str, float]:
    corpus = build(clone, scratch)
    team = scratch / "team"
    figures = share(program, corpus.home, corpus.repo, team)
    cases = json.loads(labels.read_text())["lines"]
    hits = []
    for home, repo in ((corpus.home, corpus.repo), (team / "home", team / "repo")):
        with Client(program, scratch_env(home), repo) as client:
            hits.append([found.has_reason for found in reasons_found(client, corpus.home, cases)])
    both = sum(author and teammate for author, teammate in zip(*hits, strict=True))
    return figures | {"author's reasons": sum(hits[0]), "of those, the teammate's": both}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="cursor-chat-history-mcp")
    parser.add_argument("--corpus", nargs=2, type=Path, metavar=("CLONE", "LABELS"), help="as for answers.py")
    parser.add_argument("--commits", type=int, help="invent so many, each from a conversation of its own")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        if args.corpus:
            print(json.dumps(on_corpus(args.program, args.corpus[0], args.corpus[1], scratch / "corpus")))
        if args.commits:
            repo = make_repository.build(scratch / "invented", args.commits, args.commits)
            print(json.dumps(share(args.program, scratch / "invented", repo, scratch / "team")))


if __name__ == "__main__":
    main()
