"""How large the tools' default replies are on a corpus, and how much of them is what was said.

What was said is the quotes: reasons, prompts, excerpts and messages. Titles and summaries count apart.
"""

import argparse
import json
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from link_corpus import build, git
from mcp_client import Client, Json, scratch_env

QUOTES = {"text", "prompt", "excerpts", "firstMessage", "output", "diff"}
HEADINGS = {"title", "summary", "aiSummary", "aiGeneratedSummary"}
FILES = 30


def bytes_in(value: object, fields: set[str], name: str = "") -> int:
    if isinstance(value, dict):
        return sum(bytes_in(inner, fields, key) for key, inner in value.items())
    if isinstance(value, list):
        return sum(bytes_in(inner, fields, name) for inner in value)
    return len(json.dumps(value, ensure_ascii=False).encode()) - len('""') if name in fields else 0


def calls(repo: Path, labels: Json) -> Iterator[tuple[str, str, Json]]:
    changed = Counter(git(repo, "log", "--format=", "--name-only").split())
    for path in [path for path, _ in changed.most_common() if (repo / path).is_file()][:FILES]:
        yield f"File context, the {FILES} most changed files", "get_file_context", {"filePath": path}
    for case in labels["lines"]:
        yield (
            "File context of a line",
            "get_file_context",
            {"filePath": case["path"], "startLine": case["line"]},
        )
    for case in labels["searches"]:
        yield "Search", "search_conversations", {"query": case["keywords"]}
        yield "Messages", "get_conversation", {"conversationId": case["conversation"], "fromMessage": 1}


def report(client: Client, repo: Path, labels: Json) -> None:
    replies: dict[str, list[str]] = {}
    for name, tool, arguments in calls(repo, labels):
        result = client.request("tools/call", name=tool, arguments=arguments)
        replies.setdefault(name, []).append(result["content"][0]["text"])
    print("| Reply | Median | Largest | Quotes | With titles and summaries |\n|---|---|---|---|---|")
    for name, texts in replies.items():
        sizes = [len(text.encode()) for text in texts]
        data = list(map(json.loads, texts))
        quotes = bytes_in(data, QUOTES) / sum(sizes)
        headings = bytes_in(data, HEADINGS) / sum(sizes)
        print(f"| {name} | {median(sizes):,.0f} | {max(sizes):,} | {quotes:.0%} | {quotes + headings:.0%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path, help="a clone with the branch entire/checkpoints/v1")
    parser.add_argument("labels", type=Path, help="its file in labels/")
    parser.add_argument("--program", default="cursor-chat-history-mcp")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        corpus = build(args.clone, Path(scratch).resolve())
        env = scratch_env(corpus.home)
        subprocess.run([args.program, "sync"], env=env, cwd=corpus.repo, check=True, capture_output=True)
        with Client(args.program, env, corpus.repo) as client:
            report(client, corpus.repo, json.loads(args.labels.read_text()))


if __name__ == "__main__":
    main()
