"""Making titles of the sentences in which an agent says what it did, is about to do, or looked into.

Each rule gives None for a sentence that is not of its form. The verbs are those that agents use.
"""

import re

from cursor_chat_history.store.words import prose_of

_READ_CHARACTERS = 1500
_LONGEST_SENTENCE = 300
_LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d+\.) ")
_LINE_MARKS = re.compile(r"[\s#>*•✅✓-]*(?:\d+\. [✅✓ ]*)?")
_LINK = re.compile(r"\[([^\[\]]{1,100})\]\([^()\s]*\)")
_FILLER = re.compile(
    r"(?:(?:(?:all )?done|perfect|great|excellent|good|ok(?:ay)?|sure|now|also|next|first|then|finally"
    r"|the fix|fix(?:ed)?(?= ?[:—–-]))\b[ ,:!—–-]*+)+",
    re.IGNORECASE,
)
_I_HAVE = re.compile(r"(?:I|We)(?:['’]ve| have)? (?:(?:also|now|successfully|just) )*", re.IGNORECASE)
_I_WILL = re.compile(
    r"(?:let me|let['’]s|I['’]ll|I will|I need to) (?:(?:also|now|just|first) )*", re.IGNORECASE
)
_LABEL = re.compile(r"((?:[^\s/]*+/)*+([^\s/:]++))(?::[\d,-]++)?(?::| [—–-]) (.+)")
_STATES_RESULT = re.compile(
    r"(?!(?:You|It|This|They|I|That|Both|There)\b)(?:\S+ ){1,8}(?:now|no longer) \S+ \S"
)
_NAMES_FAULT = re.compile(
    r"(?:the )?(?:root cause|issue|problem|bug)(?: (?:is|was)(?: that)?:?|:) (?!in |at |on )(.{15,})",
    re.IGNORECASE,
)
_ONLY_CHECKS = re.compile(
    r"\b(?:tests?|lint\w*|build|checks?|ci|everything|all)\b.{0,20}\b(?:pass|succeed|clean|green)",
    re.IGNORECASE,
)
_LOOKS = re.compile(
    r"(?:look (?:at|into)|check(?: on)?|read|examine|explore|review|investigate|inspect|understand) (.+)",
    re.IGNORECASE,
)
_TO_WHAT_END = re.compile(
    r" (?:first|before|to (?:understand|see|check|form|give|get|verify)|more carefully|and )\b.*"
)
_NEXT_STEP = re.compile(r",? (?:and then|then|and) (?:we|run|see|show|find|start|check|verify|test|try)\b.*")
_ASSESSES = re.compile(
    r"here(?:['’]s| is) (?:my|the|an?) (?:\w+ )?(?:analysis|review|assessment|take|map|picture) o[fn] (.+)",
    re.IGNORECASE,
)
_SURVEYS = re.compile(
    r"(?:explore|find|audit|review|investigate|research|analy[sz]e|check|search(?: for)?) (.{1,100})",
    re.IGNORECASE,
)
_HEADING = re.compile(r"^##? (.+)", re.MULTILINE)

_REGULAR_VERBS = """
add address adjust align allow apply avoid block bump cache change check clarify clean clear collapse
combine configure consolidate convert correct create deduplicate define delete disable document drop
enable enforce enhance ensure escape exclude expand export expose extend extract filter fix flatten
format generate guard handle harden implement import improve include increase initialize inline insert
install integrate introduce limit localize lower merge migrate modify move normalize optimize pass patch
pin polish port preserve prevent redesign reduce refactor refine register remove rename render reorder
reorganize replace resolve restore restructure return reuse revert rework scope separate simplify skip
sort standardize streamline strip style support swap switch sync tighten translate trim tweak unify
update upgrade use validate widen wire wrap
log parse store track constrain display emit honor load match mirror render resize respect restrict round tune
"""
_IRREGULAR_VERBS = {
    "build": "built",
    "hide": "hid",
    "keep": "kept",
    "make": "made",
    "put": "put",
    "rebuild": "rebuilt",
    "rewrite": "rewrote",
    "set": "set",
    "show": "showed",
    "split": "split",
    "write": "wrote",
    "drop": "dropped",
    "format": "formatted",
    "pin": "pinned",
    "skip": "skipped",
    "strip": "stripped",
    "swap": "swapped",
    "trim": "trimmed",
    "emit": "emitted",
    "log": "logged",
    "throw": "threw",
    "wrap": "wrapped",
}

# "Add a and remove b" must not become "Added a and remove b". These are seldom nouns.
_SECOND_VERB = re.compile(
    r"(?:(?<=\band )|(?<=, ))(?:add|remove|fix|update|improve|rename|simplify|move"
    r"|make|replace|write|clarify)(?= )"
)
_OWN_VERB = re.compile(r"(?:(?!(?:that|which|when|where|if|what) )\S+ ){1,5}(?:was|were) ")


def _regular_past(verb: str) -> str:
    return f"{verb[:-1]}ied" if re.search("[^aeiou]y$", verb) else f"{verb.removesuffix('e')}ed"


_PAST_OF = {verb: _regular_past(verb) for verb in _REGULAR_VERBS.split()} | _IRREGULAR_VERBS
_PAST_OF_REPORTED = {past: past for past in _PAST_OF.values()} | {
    "rewritten": "rewrote",
    "written": "wrote",
    "hidden": "hid",
}


def sentences(text: str) -> list[tuple[str, bool]]:
    """Split a reply into plain sentences, each with whether it is in a list, where it tells only a part."""
    found = []
    for line in _unmarked(prose_of(text[:_READ_CHARACTERS])).split("\n"):
        if len(line) > 10 and not line.startswith("|"):
            is_listed = bool(_LIST_ITEM.match(line))
            plain = _without_opening(_LINE_MARKS, _LINK.sub(r"\1", line) if "](" in line else line)
            parts = plain.replace("! ", ". ").replace("? ", ". ").split(". ")
            found += [(part[:_LONGEST_SENTENCE].strip(), is_listed) for part in parts]
    return found


def report_of_work(sentence: str) -> str | None:
    """Make a title of "I've added a limit" or "cart.py: added a limit"."""
    text = _without_opening(_FILLER, sentence)
    in_file = ""
    labelled = _LABEL.fullmatch(text)
    if labelled and "." in labelled[2]:
        text = labelled[3].partition("; ")[0]
        in_file = f" in {labelled[2]}"
    verb, _, rest = _without_opening(_I_HAVE, text).partition(" ")
    if verb.lower() not in _PAST_OF_REPORTED or rest[:1] in "—–-":
        return None
    return f"{_PAST_OF_REPORTED[verb.lower()]} {rest.rstrip('.')}{in_file}"


def report_of_fix(sentence: str) -> str | None:
    """Make a title of "Fixed: the total was rounded twice"."""
    return sentence if re.match(r"Fixed: \S+ \S+ \S", sentence) else None


def result_of_work(sentence: str) -> str | None:
    """Make a title of "The cart now rounds totals"."""
    text = _without_opening(_FILLER, sentence)
    return text if _STATES_RESULT.match(text) and not _ONLY_CHECKS.search(text) else None


def intended_work(sentence: str) -> str | None:
    """Make a title of "Now let me add a limit", which the turn's edits then carried out."""
    order = _without_opening(_I_WILL, _without_opening(_FILLER, sentence))
    is_a_change = not order.lower().startswith(("check", "make sure", "use ", "skip", "keep", "confirm"))
    return in_the_past(_NEXT_STEP.sub("", order)) if order != sentence and is_a_change else None


def fault_found(sentence: str) -> str | None:
    """Make a title of "The root cause was that totals were rounded twice"."""
    found = _NAMES_FAULT.match(_without_opening(_FILLER, sentence))
    return f"Fixed: {found[1]}" if found else None


def thing_studied(sentence: str) -> str | None:
    """Make a title of "Let me look at how links are resolved" or "Here is my review of the feed"."""
    text = _without_opening(_FILLER, sentence)
    assessed = _ASSESSES.match(text)
    if assessed:
        return f"Reviewed {assessed[1]}"
    order = _without_opening(_I_WILL, text)
    looked = _LOOKS.match(order) if order != text else None
    return f"Looked into {_TO_WHAT_END.sub('', looked[1])}" if looked else None


def task_delegated(task: str) -> str | None:
    """Make a title of "Audit the error messages", as an agent labels what it hands to a subagent."""
    found = _SURVEYS.fullmatch(task)
    return f"Looked into {found[1]}" if found else None


def headline(report: str) -> str | None:
    """Make a title of a report's first heading, unless that only numbers its first point."""
    found = _HEADING.search(prose_of(report[:_READ_CHARACTERS]))
    return f"Reviewed {_unmarked(found[1])}" if found and found[1][0].isalpha() else None


def in_the_past(order: str) -> str | None:
    """Turn "Add a limit" into "added a limit". None if it does not begin with a verb that we know."""
    verb, _, rest = order.partition(" ")
    past = _PAST_OF.get(verb.lower())
    if _OWN_VERB.match(rest):
        return None  # its first word is a noun, as in "Check for updates was broken"
    return past and f"{past} {_SECOND_VERB.sub(lambda found: _PAST_OF[found[0]], rest)}"


def _unmarked(text: str) -> str:
    return text.replace("**", "").replace("`", "")


def _without_opening(opening: re.Pattern[str], text: str) -> str:
    found = opening.match(text)
    return text[found.end() :] if found else text
