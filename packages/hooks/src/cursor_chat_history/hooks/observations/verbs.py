"""The verbs that agents use for what they did."""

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
    "wrap": "wrapped",
}


def _past(verb: str) -> str:
    return f"{verb[:-1]}ied" if verb.endswith("y") else f"{verb.removesuffix('e')}ed"


PAST_OF = {verb: _past(verb) for verb in _REGULAR.split()} | _IRREGULAR
DONE = {past: past for past in PAST_OF.values()} | {
    "rewritten": "rewrote",
    "written": "wrote",
    "hidden": "hid",
}
