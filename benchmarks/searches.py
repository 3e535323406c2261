"""Score search on a corpus's further searches, and on its questions that have no answer (model-labelled).

`answers.py` scores those that the rules were not chosen on.
"""

import argparse
import json
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from answers import rank
from link_corpus import build
from mcp_client import Client, Json, scratch_env


def verdicts(client: Client, questions: list[str]) -> dict[str, int]:
    def verdict(question: str) -> str:
        found = client.call("search_conversations", query=question)
        if not found["conversations"]:
            return "nothing"
        return "partial" if found["partial"] else "found"

    return dict(Counter(map(verdict, questions)))


def score(client: Client, labels: Json) -> Json:
    searches = labels["searches"]
    figures: Json = {"searches": len(searches)}
    for name, field in (("questions", "question"), ("keywords", "keywords")):
        ranks = [rank(client, case[field], case["conversation"]) for case in searches]
        figures |= {f"{name}@{top}": sum(place < top for place in ranks) for top in (1, 5)}
    figures["with an answer"] = verdicts(client, [case["question"] for case in searches])
    figures["with none"] = verdicts(client, labels.get("unanswerable", []))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path, help="a clone with the branch entire/checkpoints/v1")
    parser.add_argument("labels", type=Path, help="its file of searches in labels/")
    parser.add_argument("--program", default="cursor-chat-history-mcp")
    parser.add_argument("--model", type=Path, help="a model's folder, to score with meaning too")
    args = parser.parse_args()
    commands = [["sync"], *([["meaning", "enable", "--model", args.model.resolve()]] if args.model else [])]
    with tempfile.TemporaryDirectory() as scratch:
        corpus = build(args.clone, Path(scratch).resolve())
        env = scratch_env(corpus.home)
        for command in commands:
            subprocess.run(
                [args.program, *command], env=env, cwd=corpus.repo, check=True, capture_output=True
            )
            with Client(args.program, env, corpus.repo) as client:
                print(command[0], json.dumps(score(client, json.loads(args.labels.read_text()))))


if __name__ == "__main__":
    main()
