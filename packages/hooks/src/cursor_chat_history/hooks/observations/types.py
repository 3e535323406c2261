"""What kind of work a turn was, from its commit, its words and the shape of its edits."""

import re
from collections import Counter

from cursor_chat_history.hooks.observations.titles import CONVENTIONAL_PREFIX
from cursor_chat_history.hooks.observations.turns import Turn

_BY_PREFIX = {"feat": "feature", "fix": "bugfix", "refactor": "refactor", "perf": "refactor"}
_UPKEEP = ("docs", "chore", "test", "style", "build", "ci", "revert")
_WORDS = {
    "bugfix": """fix fixed fixes fixing bug bugs broken wrong incorrect incorrectly error errors fail fails failed failing
        failure crash crashes regression issue issues problem cause caused corrected resolved missing prevent
        prevented mismatch 404 finding findings doesn isn cannot""",
    "feature": """add added adds adding implement implemented feature support supports new create created introduce
        introduced enable enabled allow option configurable redesign redesigned improve improved""",
    "refactor": """refactor refactored refactoring rename renamed extract extracted simplify simplified consolidate
        consolidated deduplicate deduplicated duplicate duplicated duplication restructure restructured reorganize
        reorganized cleanup cleaned unused dead move moved unify unified""",
}
_TYPE_OF_WORD = {word: type_ for type_, words in _WORDS.items() for word in words.split()}
_WORD = re.compile(r"[a-z0-9]+")
_DECIDES = re.compile(
    r"\b(?:decided|decision|I recommend|we(?:'ll| will) go with|going with|opted for|settled on)\b", re.I
)
_PROSE = (".md", ".mdx", ".rst", ".txt")
_READ_CHARACTERS = 400


def type_of(turn: Turn, title: str) -> str:
    if not turn.modified:
        return "decision" if _DECIDES.search(turn.closing_words) else "discovery"
    for subject in turn.commit_subjects:
        if (prefix := CONVENTIONAL_PREFIX.match(subject)) and prefix[1].lower() in (*_BY_PREFIX, *_UPKEEP):
            return _BY_PREFIX.get(prefix[1].lower(), "change")
    if all(path.endswith(_PROSE) for path in turn.modified.values()):
        return "decision" if _DECIDES.search(title) else "change"
    votes: Counter[str] = Counter()
    for text, weight in ((title.partition(" ")[0], 2), (turn.prompt, 3), (turn.closing_words, 1), (title, 1)):
        words = _WORD.findall(text[:_READ_CHARACTERS].lower())
        for type_ in {_TYPE_OF_WORD[word] for word in _TYPE_OF_WORD.keys() & words}:
            votes[type_] += weight
    added = sum(edit.added.count("\n") + bool(edit.added) for edit in turn.edits)
    removed = sum(edit.removed.count("\n") + bool(edit.removed) for edit in turn.edits)
    if any(edit.action == "create" for edit in turn.edits) or added > 2 * removed + 20:
        votes["feature"] += 2
    return max(_WORDS, key=votes.__getitem__) if votes else "change"
