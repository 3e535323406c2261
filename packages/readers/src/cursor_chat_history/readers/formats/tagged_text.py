"""Agents wrap what a person typed, and what they add to it, in tags."""


def inside(text: str, tag: str) -> str | None:
    """What is between the first opening `tag` and the last closing one."""
    _, opened, rest = text.partition(f"<{tag}>")
    if not opened:
        return None
    closing = f"</{tag}>"
    content = rest.rpartition(closing)[0] or rest.removesuffix(closing)
    return content.strip()


def without(text: str, *tags: str) -> str:
    """Remove each of `tags` with what it holds. One that is never closed stays."""
    for tag in tags:
        text = _without_tag(text, f"<{tag}>", f"</{tag}>")
    return text.strip()


def _without_tag(text: str, opening: str, closing: str) -> str:
    first, *pieces = text.split(opening)
    kept = [first]
    for piece in pieces:
        if closing in piece:
            kept.append(piece.partition(closing)[2])
        else:
            kept.append(opening + piece)
    return "".join(kept)
