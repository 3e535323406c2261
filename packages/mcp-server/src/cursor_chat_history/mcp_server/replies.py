"""Fitting a reply into an agent's context, and saying what had to be left out."""

import json
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

from mcp.types import CallToolResult, TextContent

Json: TypeAlias = dict[str, Any]
OutputMode: TypeAlias = Literal["json", "compact-json"]
Advice: TypeAlias = Callable[[Json], str]
"""Takes the reply as it was cut, and says how to get the rest."""

DEFAULT_BYTES = 7800
MOST_BYTES = 38_000

_PROSE = frozenset(
    {"aiSummary", "aiGeneratedSummary", "searchableText", "summary", "firstMessage", "message", "query"}
    | {"prompt", "earlierPrompt", "said", "outcome"}
)
_LISTS = frozenset(
    {"relevantFiles", "attachedFolders", "capturedFiles", "readFiles", "changedFiles", "matchedFiles"}
    | {"messageNumbers", "conversationIds", "keywords", "excerpts"}
)
_CLIPS = ((2000, 200), (600, 50), (400, 20), (300, 10), (200, 5), (160, 3))
"""Characters of prose and items of a list, from the mildest cut to the hardest."""
_RESULTS = ("results", "conversations", "commits", "lines")


def reply(data: Json, mode: OutputMode, budget: int, advice: Advice) -> CallToolResult:
    """Indentation goes first, then the ends of long texts and lists, and only then whole results."""
    fitted = data
    for characters, items in _CLIPS:
        if _size(fitted) <= budget:
            break
        cut: dict[str, None] = {}
        fitted = _clipped(data, "", characters, items, cut)
        note = f"Shortened: {', '.join(cut)}. For all of it, use get_conversation or `git show`."
        fitted["notes"] = [*data.get("notes", []), *([note] if cut else [])]
    notes = fitted.get("notes", [])
    while (excess := _size(fitted) - budget) > 0 and _drop_results(fitted, excess):
        fitted["notes"] = [*notes, f"Some results were left out to keep this short. {advice(fitted)}"]
        if "totalResults" in fitted:
            fitted["totalResults"] = len(fitted["conversations"])
    if "nextOffset" in fitted:
        fitted["nextOffset"] -= _count(data) - _count(fitted)
        if fitted["nextOffset"] >= fitted["totalFound"]:
            del fitted["nextOffset"]
    text = json.dumps(fitted, ensure_ascii=False, indent=2)
    if mode == "compact-json" or len(text.encode()) > budget:
        text = json.dumps(fitted, ensure_ascii=False, separators=(",", ":"))
    return CallToolResult(content=[TextContent(type="text", text=text)], structured_content=fitted)


def _size(value: object) -> int:
    return len(json.dumps(value))


def _count(data: Json) -> int:
    return len(data.get("results") or data.get("conversations") or ())


def _clipped(value: Any, name: str, characters: int, items: int, cut: dict[str, None]) -> Any:
    if isinstance(value, dict):
        return {key: _clipped(inner, key, characters, items, cut) for key, inner in value.items()}
    if isinstance(value, list):
        if name in _LISTS and len(value) > items:
            cut[name], value = None, value[:items]
        return [_clipped(inner, "", characters, items, cut) for inner in value]
    if isinstance(value, str) and len(value) > (limit := characters if name in _PROSE else 1000):
        cut[name or "text"] = None
        return value[: limit - 1] + "…"
    return value


def _drop_results(data: Json, excess: int) -> bool:
    """From the end of the largest list. One result always stays, though it may lose commits of its own."""
    holders = [data, *data.get("results", [])[:1], data.get("conversation") or {}]
    lists = [holder[name] for holder in holders for name in _RESULTS if len(holder.get(name, ())) > 1]
    if not lists:
        return False
    largest, dropped = max(lists, key=_size), 0
    while len(largest) > 1 and dropped < excess / 2:
        dropped += _size(largest.pop())
    return True
