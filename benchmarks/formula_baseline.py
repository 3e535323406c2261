"""The links that the score alone would make, with no evidence. It reads the transcripts by itself."""

from __future__ import annotations

import re
from datetime import datetime

from link_corpus import TIMESTAMP, Corpus, git

EDIT = re.compile(r'"name":\s*"(?:Edit|MultiEdit|Write)",\s*"input":\s*\{[^{]*?"file_path":\s*"([^"]+)"')
WINDOW_S = 14 * 86_400


def formula_links(corpus: Corpus) -> dict[str, dict[str, list[str]]]:
    """A conversation counts as it stood at the commit: its last activity, and the files edited by then."""
    histories = {}
    for transcript in corpus.home.rglob("*.jsonl"):
        records = transcript.read_text(encoding="utf-8").split("\n")
        histories[transcript.stem] = [
            (
                datetime.fromisoformat(times[-1]).timestamp(),
                [p.removeprefix(f"{corpus.repo}/") for p in EDIT.findall(record)],
            )
            for record in records
            if (times := TIMESTAMP.findall(record))
        ]
    alone, sharing = {}, {}
    for commit in (*corpus.labels, *corpus.bot_commits):
        at, *names = git(corpus.repo, "show", "--format=%at", "--name-only", commit).splitlines()
        changed, scored = set(filter(None, names)), []
        for conversation, history in histories.items():
            before = [(time, paths) for time, paths in history if time <= int(at)]
            age = int(at) - max((time for time, _ in before), default=0)
            shared = changed.intersection(path for _, paths in before for path in paths)
            score = 0.7 * len(shared) / max(1, len(changed)) + 0.3 * (1 - age / WINDOW_S)
            if age <= WINDOW_S and score >= 0.2:
                scored.append((score, conversation, bool(shared)))
        scored.sort(reverse=True)
        alone[commit] = [conversation for _, conversation, _ in scored]
        sharing[commit] = [conversation for _, conversation, shares in scored if shares]
    return {"the formula": alone, "the formula, needing a shared file": sharing}
