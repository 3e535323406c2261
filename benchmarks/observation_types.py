"""How often an observation's type agrees with the `feat`, `fix` or `refactor` prefix of its commit.

Commit messages are withheld from the classifier, even where a reply quotes one. Give it the store of a
corpus that `link_accuracy.py --keep` has built.
"""

import argparse
import json
import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from cursor_chat_history.linker.observations.backlog import observation_states
from cursor_chat_history.linker.observations.titles import title_of, type_of
from cursor_chat_history.linker.observations.turns import (
    WorkTurn,
    new_turns,
    parts_of,
    read_new_work,
)
from cursor_chat_history.store import Store

TYPES = {"feat": "feature", "fix": "bugfix", "refactor": "refactor"}
QUOTED_MESSAGE = re.compile(r"\b(feat|fix|refactor)(?:\([^()]*\))?!?: .*")


def labelled_turns(store: Store) -> Iterator[tuple[WorkTurn, str | None, str]]:
    """Each turn's work in a folder that made a commit with a prefix, its chat's title, and that type."""
    with closing(sqlite3.connect(store.path)) as database:
        keys = [key for (key,) in database.execute("SELECT key FROM conversations")]
    for conversation in observation_states(store, keys):
        unobserved = conversation._replace(observed_until=0, observed_count=0, closing_words=None)
        work = read_new_work(store, unobserved)
        for step in work.steps:
            step.edits = [edit._replace(is_observed=False) for edit in step.edits]
        for turn in new_turns(unobserved, work.steps, []):
            for part in parts_of(turn, work.commits):
                prefix = QUOTED_MESSAGE.match(part.commit_subjects[0]) if part.commit_subjects else None
                if prefix:
                    yield without_commit_messages(part), conversation.title, TYPES[prefix[1]]


def without_commit_messages(turn: WorkTurn) -> WorkTurn:
    return replace(
        turn,
        commit_subjects=[],
        replies=[QUOTED_MESSAGE.sub("", reply) for reply in turn.replies],
        closing_words=QUOTED_MESSAGE.sub("", turn.closing_words),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path, help="the corpus's links.sqlite")
    with Store.open(parser.parse_args().store) as store:
        pairs = Counter(
            (label, type_of(turn, title_of(turn, title))) for turn, title, label in labelled_turns(store)
        )
    labels = Counter(label for label, _ in pairs.elements())
    figures = {
        "turns": pairs.total(),
        "more than a change": sum(count for (_, guess), count in pairs.items() if guess != "change"),
        "agree": sum(pairs[label, label] for label in labels),
        "always the commonest": round(max(labels.values()) / pairs.total(), 3),
        "label as type": {f"{label} as {guess}": count for (label, guess), count in sorted(pairs.items())},
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
