"""Making titles of the sentences in which an agent says what it did or looked into.

Each rule gives None for a sentence that is not of its form. The verbs are those that agents use.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from cursor_chat_history.store.patterns import Regex, lazy_regex
from cursor_chat_history.store.words import STOP_WORDS, prose_of

_VAGUE_WORDS = """
    issue issues problem problems bug bugs fix fixes change changes file files code thing things stuff
    work wip everything both following one two three four five few same full done successfully made
    first now plan tasks feature pattern helper callers parallel relevant actual current existing source
    parts details right update updates place implementation codebase structure key component
    components concrete directly thorough review look already improvements picture summary overview
    comment comments feedback pr addressed address items item original list function functions test tests
    new several some remaining other last final minor small statement line lines requested suggested
    reflect behavior behaviour logic subtle dedicated package pre helpers shared complexity quality
    via instead using
"""
VAGUE_WORDS = STOP_WORDS | frozenset(_VAGUE_WORDS.split())
"""Words that say nothing of which work is meant."""

_READ_CHARACTERS = 4000
_LONGEST_SENTENCE = 400
_SENTENCE_END = lazy_regex(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<! vs\.)(?<!\.\.) ")
_LIST_ITEM = lazy_regex(r"\s*(?:[-*•]|\d+\.) ")
_NUMBERED_HEADING = lazy_regex(r"#+ \d+\. ")
_LINE_MARKS = lazy_regex(r"[\s#>*•✅✓-]*(?:\d+\. [✅✓ ]*)?")
_LINK = lazy_regex(r"\[([^\[\]]{1,100})\]\([^()\s]{0,300}\)")
_FILLER = lazy_regex(
    r"(?:(?:(?:all )?done|perfect|great|excellent|good|ok(?:ay)?|sure|now|also|next|first|then|finally"
    r"|the fix|fix(?:ed)?(?= ?[:—–-]))\b[ ,:!—–-]*+)+",
    re.IGNORECASE,
)
_I_HAVE = lazy_regex(r"(?:I|We)(?:['’]ve| have)? (?:(?:also|now|successfully|just) )*", re.IGNORECASE)
_I_WILL = lazy_regex(
    r"(?:let me|let['’]s|I['’]ll|I will|I need to) (?:(?:also|now|just|first) )*", re.IGNORECASE
)
_LONGEST_LABEL = 120
_LABEL = lazy_regex(r"(.{3,80}?)(?::| [—–-]) (.+)")
_JOINT = lazy_regex(r"[,;]? and |[,;] ")
_PROCESS = lazy_regex(
    # How the checks went.
    r"\b(?:tests?|lint\w*|builds?|checks?|ci|suite|everything|all)\b.{0,25}"
    r"\b(?:pass(?:es|ed|ing)?\b|succeed|clean|green)"
    r"|^(?:Checked|Verified|Confirmed|Tested|Kept|Built (?:and|succ))\b"
    # What was done in git.
    r"|^The (?:branch|commit|PR) (?:now|is|has)\b"
    r"|\b(?:to|and|can|then) (?:commit|push)(?: (?:it|this|these|them))?$"
    r"|\b(?:is|are|and|now|be|been) (?:committed|pushed|amended|rebased|staged)\b"
    r"|\b(?:merge )?conflicts? (?:with main|in)\b|\b(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{7,40}\b"
    # Who asked for it, and not what it was.
    r"|^(?:Address|Appl|Fix|Resolv|Incorporat|Implement|Handl)\w* .{0,40}"
    r"\b(?:feedback|findings|nitpicks|suggestions|review(?:er)?s?|(?:PR|bot) comments)\b"
    r"|^(?:PR|Review|Code review) (?:comments|fixes)|\b(?:PR|review(?:er)?) feedback|\btodo list"
    r"|\b(?:after|from|per) (?:\w+ )?review(?:$|:)",
    re.IGNORECASE,
)
_ABOUT_TESTS = lazy_regex(
    r"\w+ (?:(?!and |with |[Tt]est)[^\s,;]+ ){0,4}(?:tests?\b|coverage\b|[Tt]est[A-Z_]|\S+[_.]test\b)"
)
# A verb with one of these after it has its object in another sentence.
_NO_OBJECT = lazy_regex(
    r"(?:it|them|this|that|both|one|(?:just )?now|(?:the )?same|to|as|by|in|on|at|with|from|for|and|via|into)"
    r"\b(?!-)|[—–(:]|- "
)
_LOOKS = lazy_regex(
    r"(?:look (?:at|into)|check(?: on)?|read|examine|explore|review|investigate|inspect|understand) (.+)",
    re.IGNORECASE,
)
_TO_WHAT_END = lazy_regex(
    r" (?:first|before|to (?:understand|see|check|form|give|get|verify)|more carefully|and )\b.*"
)
_ASSESSES = lazy_regex(
    r"here(?:['’]s| is) (?:my|the|an?) (?:\w+ )?(?:analysis|review|assessment|take|map|picture) o[fn] (.+)",
    re.IGNORECASE,
)
_SURVEYS = lazy_regex(
    r"(?:explore|find|audit|review|investigate|research|analy[sz]e|check|search(?: for)?) (.{1,100})",
    re.IGNORECASE,
)
_HEADING = lazy_regex(r"^##? (.+)", re.MULTILINE)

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
call accept reject compute derive detect discard gate forward propagate scale center delegate deprecate
silence surface retry
"""
_OTHER_VERBS = """
build:built cap:capped drive:drove drop:dropped emit:emitted fall:fell format:formatted hide:hid keep:kept
log:logged make:made pin:pinned put:put rebuild:rebuilt rewrite:rewrote set:set show:showed skip:skipped
split:split stop:stopped strip:stripped swap:swapped throw:threw trim:trimmed wrap:wrapped write:wrote
"""

# "Add a and remove b" must not become "Added a and remove b". These are seldom nouns.
_SECOND_VERB = lazy_regex(
    r"(?:(?<=\band )|(?<=, ))(?:add|remove|fix|update|improve|rename|simplify|move"
    r"|make|replace|write|clarify|unify|extract|drop|delete|create|avoid|hide|keep|skip|prevent|restore)(?= )"
)
_AFTER_NOUN = lazy_regex(r"(?:(?!(?:that|which|when|where|if|what) )\S+ ){1,5}(?:was|were) |\w+: ")


def _regular_past(verb: str) -> str:
    return f"{verb[:-1]}ied" if re.search("[^aeiou]y$", verb) else f"{verb.removesuffix('e')}ed"


_PAST_OF = {verb: _regular_past(verb) for verb in _REGULAR_VERBS.split()}
_PAST_OF |= dict(pair.split(":") for pair in _OTHER_VERBS.split())
_PAST_OF_REPORTED = {past: past for past in _PAST_OF.values()} | {
    "rewritten": "rewrote",
    "written": "wrote",
}


class Sentence(NamedTuple):
    """A plain sentence of a reply."""

    text: str
    item: int
    """The number of its line, if it is in a list or a table or is an afterthought. Otherwise 0."""
    heading: str
    """The heading, the item or the label that it stands under."""
    is_afterthought: bool
    """It opens like "I also", and so is not the main work."""


@lru_cache(maxsize=16)
def sentences(text: str) -> list[Sentence]:
    """Split a reply into its statements. Questions are left out."""
    if len(text) > _READ_CHARACTERS:
        text = text[:_READ_CHARACTERS].rpartition("\n")[0]
    found = []
    section = parent = ""
    for number, line in enumerate(_unmarked(prose_of(text)).split("\n"), 1):
        is_listed = bool(_LIST_ITEM.match(line)) or line.startswith("|")
        plain = _without_opening(_LINE_MARKS, _LINK.sub(r"\1", line) if "](" in line else line).strip()
        heading = f"{section} {parent if line.startswith(' ') else ''}"
        if line.startswith("|"):
            heading, _, plain = plain.rstrip("| ").rpartition("| ")
        elif plain and not is_listed and not line.startswith(" "):
            section = plain if len(plain) < _LONGEST_LABEL else ""
            parent = ""
            heading = "" if line.startswith("#") else heading
        elif plain and not line.startswith(" "):
            parent = plain
        parts = [(part, heading) for part in _SENTENCE_END.split(plain)]
        labelled = _LABEL.fullmatch(parts[0][0])
        if labelled:
            parts = [
                parts[0],
                *(
                    (part, labelled[1] + " " + heading)
                    for part in _SENTENCE_END.split(plain[labelled.start(2) :])
                ),
            ]
        is_item = is_listed or bool(_NUMBERED_HEADING.match(line))
        for part, under in parts:
            if 10 < len(part) <= _LONGEST_SENTENCE and not part.endswith("?"):
                is_afterthought = "also " in part[:12].lower()
                found.append(
                    Sentence(part, number if is_item or is_afterthought else 0, under, is_afterthought)
                )
    return found


def is_about_process(title: str) -> bool:
    """Tell whether a title is about checks, git or a review, and not about what changed."""
    return bool(_PROCESS.search(title))


def is_about_tests(title: str) -> bool:
    """Tell whether what a title says was added or changed is tests."""
    return bool(_ABOUT_TESTS.match(title))


def is_known_verb(word: str) -> bool:
    """Tell whether a word is one of the verbs that agents use, in the present or the past."""
    return word in _PAST_OF or word in _PAST_OF_REPORTED


def actions_in(title: str) -> list[str]:
    """Split "Added a limit and removed the cache" into the things that were done."""
    actions: list[str] = []
    for joint, part in zip(["", *_JOINT.findall(title)], _JOINT.split(title), strict=True):
        verb, _, rest = part.partition(" ")
        if actions and not (verb in _PAST_OF_REPORTED and rest and not _NO_OBJECT.match(rest)):
            actions[-1] += joint + part
        else:
            actions.append(part)
    return [action[:1].upper() + action[1:] if actions[1:] else action for action in actions]


def report_of_work(sentence: str) -> str | None:
    """Make a title of "I've added a limit"."""
    verb, _, rest = _without_opening(_I_HAVE, _without_opening(_FILLER, sentence)).partition(" ")
    if verb.lower() not in _PAST_OF_REPORTED or not rest or _NO_OBJECT.match(rest):
        return None
    return f"{_PAST_OF_REPORTED[verb.lower()]} {rest.rstrip('.')}"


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
    if _NO_OBJECT.match(rest):
        return None
    if _AFTER_NOUN.match(rest):
        return None  # its first word is a noun, as in "Check for updates was broken" or "Log level: debug"
    return past and f"{past} {_SECOND_VERB.sub(lambda found: _PAST_OF[found[0]], rest)}"


def _unmarked(text: str) -> str:
    return text.replace("**", "").replace("`", "")


def _without_opening(opening: Regex, text: str) -> str:
    found = opening.match(text)
    return text[found.end() :] if found else text
