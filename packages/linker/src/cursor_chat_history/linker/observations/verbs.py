"""The verbs that agents use for what they did."""

import re

_REGULAR = """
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
_IRREGULAR = {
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


def _past(verb: str) -> str:
    return f"{verb[:-1]}ied" if re.search("[^aeiou]y$", verb) else f"{verb.removesuffix('e')}ed"


PAST_OF = {verb: _past(verb) for verb in _REGULAR.split()} | _IRREGULAR
DONE = {past: past for past in PAST_OF.values()} | {
    "rewritten": "rewrote",
    "written": "wrote",
    "hidden": "hid",
}
# "Add a and remove b" must not become "Added a and remove b". These are seldom nouns.
_SECOND_VERB = re.compile(
    r"(?:(?<=\band )|(?<=, ))(?:add|remove|fix|update|improve|rename|simplify|move"
    r"|make|replace|write|clarify)(?= )"
)
_OWN_VERB = re.compile(r"(?:(?!(?:that|which|when|where|if|what) )\S+ ){1,5}(?:was|were) ")


def in_the_past(order: str) -> str | None:
    verb, _, rest = order.partition(" ")
    past = PAST_OF.get(verb.lower())
    if _OWN_VERB.match(rest):
        return None  # its first word is a noun, as in "Check for updates was broken"
    return past and f"{past} {_SECOND_VERB.sub(lambda found: PAST_OF[found[0]], rest)}"
