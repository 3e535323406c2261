"""Fitting a reply into an agent's context, and saying what had to be left out."""

import json
from collections.abc import Callable, Collection
from typing import Any, Literal, TypeAlias

from mcp.types import CallToolResult, TextContent

Json: TypeAlias = dict[str, Any]
OutputMode: TypeAlias = Literal["json", "compact-json"]
Advice: TypeAlias = str | Callable[[Json], str]
"""Says how to get the rest. A function is given the reply as it was cut."""

DEFAULT_BYTES = 7800
MOST_BYTES = 38_000

_PROSE = frozenset(
    {"aiSummary", "aiGeneratedSummary", "summary", "firstMessage", "message", "query"} | {"prompt", "body"}
)
_LISTS = frozenset(
    {"relevantFiles", "attachedFolders", "capturedFiles", "readFiles", "changedFiles", "matchedFiles"}
    | {"files", "messageNumbers", "conversationIds", "keywords", "excerpts"}
)
_CLIPS = ((2000, 200), (600, 50), (400, 20), (300, 10), (200, 5), (160, 3))
"""Characters of prose and items of a list, from the mildest cut to the hardest."""
_RESULTS = ("results", "conversations", "abandoned", "nearby", "shared", "unexplained", "commits", "lines")


def reply(
    data: Json, mode: OutputMode, budget: int, advice: Advice, details: Collection[str]
) -> CallToolResult:
    """Fit the reply. Indentation goes first, then `details`, the ends of texts and lists, and results."""
    result_count = _count(data)
    fitted = _shortened(_without(data, details) if size_of(data) > budget else data, budget)
    _leave_out_results(fitted, budget, advice)
    if "nextOffset" in fitted:
        fitted["nextOffset"] -= result_count - _count(fitted)
        if fitted["nextOffset"] >= fitted["totalFound"]:
            del fitted["nextOffset"]
    text = json.dumps(fitted, ensure_ascii=False, indent=2)
    if mode == "compact-json" or len(text.encode()) > budget:
        text = _as_text(fitted)
    return CallToolResult(content=[TextContent(type="text", text=text)], structured_content=fitted)


def _without(value: Any, names: Collection[str]) -> Any:
    if isinstance(value, dict):
        return {key: _without(inner, names) for key, inner in value.items() if key not in names}
    if isinstance(value, list):
        return [_without(inner, names) for inner in value]
    return value


def _shortened(data: Json, budget: int) -> Json:
    fitted = data
    if "messages" in data:  # they are wanted whole, and have been counted out to fit
        return fitted
    for characters, items in _CLIPS:
        if size_of(fitted) <= budget:
            break
        cut: dict[str, None] = {}
        fitted = _clipped(data, "", characters, items, cut)
        fitted["notes"] = list(data.get("notes", []))
        if cut:
            fitted["notes"].append(
                f"Shortened: {', '.join(cut)}. For all of it, use get_conversation or `git show`."
            )
    return fitted


def _leave_out_results(data: Json, budget: int, advice: Advice) -> None:
    notes = data.get("notes", [])
    while size_of(data) > budget and _drop_results(data, size_of(data) - budget):
        how = advice if isinstance(advice, str) else advice(data)
        data["notes"] = [*notes, f"Some results were left out. {how}".strip()]
        if "totalResults" in data:
            data["totalResults"] = len(data["conversations"])


def size_of(value: object) -> int:
    return len(_as_text(value).encode(errors="replace"))


def _as_text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _count(data: Json) -> int:
    return len(data.get("results") or data.get("conversations") or ())


def _clipped(value: Any, name: str, characters: int, items: int, cut: dict[str, None]) -> Any:
    if isinstance(value, dict):
        return {key: _clipped(inner, key, characters, items, cut) for key, inner in value.items()}
    if isinstance(value, list):
        if name in _LISTS and len(value) > items:
            cut[name] = None
            value = value[:items]
        return [_clipped(inner, "", characters, items, cut) for inner in value]
    limit = characters if name in _PROSE else 1000
    if isinstance(value, str) and len(value) > limit:
        cut[name or "text"] = None
        return value[: limit - 1] + "…"
    return value


def _drop_results(data: Json, excess: int) -> bool:
    """From the end of the largest list. One result always stays, though it may lose commits of its own."""
    holders = [data, *data.get("results", [])[:1], data.get("conversation") or {}]
    lists = [holder[name] for holder in holders for name in _RESULTS if len(holder.get(name, ())) > 1]
    if not lists:
        return False
    largest = max(lists, key=size_of)
    dropped = 0
    while len(largest) > 1 and dropped < excess / 2:
        dropped += size_of(largest.pop())
    return True
