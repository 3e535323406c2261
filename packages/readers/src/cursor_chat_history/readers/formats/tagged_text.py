"""Agents wrap what a person typed, and what they add to it, in tags."""


def inside(text: str, tag: str) -> str | None:
    """What is between the first opening `tag` and the last closing one."""
    _, opened, rest = text.partition(f"<{tag}>")
    return (rest.rpartition(f"</{tag}>")[0] or rest.removesuffix(f"</{tag}>")).strip() if opened else None


def without(text: str, *tags: str) -> str:
    for tag in tags:
        first, *pieces = text.split(f"<{tag}>")
        closing = f"</{tag}>"
        text = first + "".join(p.partition(closing)[2] if closing in p else f"<{tag}>{p}" for p in pieces)
    return text.strip()
