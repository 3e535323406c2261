"""What kind of work a turn was, from its commit, its words and the shape of its edits."""

import re
import string
from collections import Counter

from cursor_chat_history.hooks.observations.titles import CONVENTIONAL_PREFIX
from cursor_chat_history.hooks.observations.turns import Turn

_BY_PREFIX = {"feat": "feature", "fix": "bugfix", "refactor": "refactor", "perf": "refactor"}
_UPKEEP = ("docs", "chore", "test", "style", "build", "ci", "revert")
_WORDS = {
    "bugfix": """
        fix fixed fixes fixing bug bugs broken wrong incorrect incorrectly error errors warning warnings fail
        fails failed failing failure crash crashes regression issue issues problem problems cause caused
        corrected resolved missing prevent prevented mismatch stale 404 review reviews comments finding
        findings doesn isn cannot unexpected guard
    """,
    "feature": """
        add added adds adding implement implemented feature support supports supported create created
        introduce introduced enable enabled allow option configure configurable redesign redesigned want
    """,
    "refactor": """
        refactor refactored refactoring rename renamed extract extracted simplify simplified consolidate
        consolidated deduplicate deduplicated duplicated duplication redundancy restructure restructured
        reorganize reorganized cleanup cleaned unused dead moved unify unified shared
    """,
}
_TYPE_OF_WORD = {word: type_ for type_, words in _WORDS.items() for word in words.split()}
_PLAIN = str.maketrans(string.ascii_uppercase + string.punctuation, string.ascii_lowercase + " " * 32)
_DECIDES = re.compile(
    r"\b(?:decided|decision|I recommend|we(?:'ll| will) go with|going with|opted for|settled on)\b",
    re.IGNORECASE,
)
_PROSE = (".md", ".mdx", ".rst", ".txt")
_READ_CHARACTERS = 600
_GO_AHEAD_CHARACTERS = 30
_SMALL_GROWTH, _LARGE_GROWTH = 15, 40


def type_of(turn: Turn, title: str) -> str:
    if not turn.modified:
        return "decision" if _DECIDES.search(turn.closing_words) else "discovery"
    for subject in (*turn.commit_subjects, turn.later_subject * turn.fills_later_commit):
        if (prefix := CONVENTIONAL_PREFIX.match(subject)) and prefix[1].lower() in (*_BY_PREFIX, *_UPKEEP):
            return _BY_PREFIX.get(prefix[1].lower(), "change")
    if all(path.endswith(_PROSE) for path in turn.modified.values()):
        return "decision" if _DECIDES.search(title) else "change"
    votes = _votes_of_words(turn, title)
    growth = sum(edit.added.count("\n") - edit.removed.count("\n") for edit in turn.edits)
    if growth > _LARGE_GROWTH or any(edit.action == "create" for edit in turn.edits):
        votes["feature" if growth >= 0 else "refactor"] += 4
    elif growth < -_SMALL_GROWTH:
        votes["refactor"] += 4
    elif growth < _SMALL_GROWTH and votes["bugfix"] > 1:  # a fix often "adds" a line or two
        votes["bugfix"] += 2
    return max(_WORDS, key=votes.__getitem__) if votes.total() else "change"


def _votes_of_words(turn: Turn, title: str) -> Counter[str]:
    """What was asked for says most. How the work was then described says a little."""
    asked = f"{turn.prompt} {turn.lead_in}" if len(turn.prompt) < _GO_AHEAD_CHARACTERS else turn.prompt
    opening = " ".join(turn.replies[:-1])
    votes: Counter[str] = Counter()
    for text, weight in ((asked, 3), (title.partition(" ")[0], 2), (opening, 1), (turn.closing_words, 1)):
        words = _TYPE_OF_WORD.keys() & text[:_READ_CHARACTERS].translate(_PLAIN).split()
        for type_ in {_TYPE_OF_WORD[word] for word in words}:
            votes[type_] += weight
    return votes
