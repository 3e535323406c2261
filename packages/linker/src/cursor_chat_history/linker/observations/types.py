"""What kind of work a turn was: by its commit's prefix, else by its title's verb, else by its edits."""

import re

from cursor_chat_history.linker.observations.titles import CONVENTIONAL_PREFIX
from cursor_chat_history.linker.observations.turns import Turn

_BY_PREFIX = {
    "feat": "feature",
    "fix": "bugfix",
    **dict.fromkeys(("refactor", "perf"), "refactor"),
    **dict.fromkeys(("docs", "chore", "test", "style", "build", "ci", "revert"), "change"),
}
_VERBS = {
    "bugfix": "fixed corrected resolved prevented guarded handled avoided restored patched addressed",
    "feature": "added implemented created introduced built supported enabled allowed exposed integrated",
    "refactor": """refactored renamed extracted moved simplified consolidated deduplicated restructured
        reorganized unified split inlined cleaned""",
    "change": "removed deleted dropped reverted",
}
_BY_VERB = {verb: type_ for type_, verbs in _VERBS.items() for verb in verbs.split()}
_DECIDES = re.compile(
    r"\b(?:decided|decision|I recommend|we(?:'ll| will) go with|going with|opted for|settled on)\b",
    re.IGNORECASE,
)
_PROSE = (".md", ".mdx", ".rst", ".txt")


def type_of(turn: Turn, title: str) -> str:
    if not turn.modified:
        return "decision" if _DECIDES.search(turn.closing_words) else "discovery"
    verb = title.partition(" ")[0].rstrip(":").lower()
    by_verb = _BY_VERB.get(verb)
    # A commit that holds several turns' work says less about this one than its own verb does.
    own_subjects = [
        *turn.commit_subjects,
        turn.later_subject if turn.fills_later_commit or not by_verb else "",
    ]
    for subject in own_subjects:
        prefix = CONVENTIONAL_PREFIX.match(subject)
        if prefix and prefix[1].lower() in _BY_PREFIX:
            return _BY_PREFIX[prefix[1].lower()]
    if by_verb != "bugfix" and all(file.location.endswith(_PROSE) for file in turn.modified):
        return "change"
    if by_verb:
        return by_verb
    return "feature" if any(edit.action == "create" for edit in turn.edits) else "change"
