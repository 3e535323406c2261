"""Tool schemas without what pydantic adds for people: every agent pays for them in every conversation."""

from typing import Any

from cursor_chat_history.mcp_server.tools.replies import Json

_NOISE = ("title", "format", "$defs", "maxLength", "maxItems")


def input_schema(schema: Json) -> Json:
    return _compact(schema, schema.get("$defs", {}), is_input=True, depth=9)


def output_schema(schema: Json, depth: int) -> Json:
    """Objects nested below `depth` are described only as objects."""
    return _compact(schema, schema.get("$defs", {}), is_input=False, depth=depth)


def _compact(schema: Json, definitions: Json, *, is_input: bool, depth: int) -> Json:
    def inner(part: Any, levels: int = 0) -> Json:
        return _compact(part, definitions, is_input=is_input, depth=depth - levels)

    if "$ref" in schema:
        return inner(definitions[schema["$ref"].rpartition("/")[2]])
    if "anyOf" in schema:  # only ever "this or null", and replies have no nulls
        beside = {key: value for key, value in schema.items() if key != "anyOf"}
        return inner(schema["anyOf"][0] | beside)
    kept = {key: value for key, value in schema.items() if key not in _NOISE and value not in (None, "")}
    if not is_input:
        kept = {key: kept[key] for key in ("type", "items", "properties") if key in kept}
    if "items" in kept:
        kept["items"] = inner(kept["items"])
    properties = kept.pop("properties", None)
    if properties and depth:
        kept["properties"] = {name: inner(part, 1) for name, part in properties.items()}
    return kept
