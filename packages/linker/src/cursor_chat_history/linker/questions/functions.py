"""Finding the lines of a function or a class by its name. It goes by layout, so it suits most languages."""

import re

from cursor_chat_history.store import AmbiguousError, NotFoundError

_KEYWORDS = (
    r"def|defp|class|function\*?|func|fun|fn|sub|proc|"
    r"interface|struct|enum|trait|impl|type|module|object|record"
)
_NOT_A_TYPE = r"(?!(?:return|await|new|throw|else|yield|go|defer|if|while|for|switch|case|assert|not)\b)"
_CLOSES = re.compile(r"[)\]}>]|end\b|\{$")


def lines_of_definition(texts: list[str], name: str, file_name: str) -> tuple[int, int]:
    """Give the first and last line of `name`, or of `Class.name`."""
    *owners, own = re.split(r"\.|::|#", name)
    starts = _definitions(texts, own)
    for owner in owners:
        spans = [range(start, _last_line(texts, start)) for start in _definitions(texts, owner)]
        # A method may also name its type on its own line, as in Go and C++.
        starts = [
            start
            for start in starts
            if any(start in span for span in spans)
            or re.search(rf"\b{re.escape(owner)}\b.*{own}", texts[start])
        ]
    if not starts:
        raise NotFoundError(f"{file_name} has no function or class {name}. Give its lines as FILE:LINE-LINE.")
    if len(starts) > 1:
        places = ", ".join(str(start + 1) for start in starts[:10])
        raise AmbiguousError(f"{file_name} defines {name} at lines {places}. Give a line, or CLASS.{own}.")
    return starts[0] + 1, _last_line(texts, starts[0])


def _definitions(texts: list[str], name: str) -> list[int]:
    """List the indexes of the lines that define it, in the surest of the forms that any line has."""
    word = re.escape(name)
    forms = (
        rf"(?:[\w()]+ )*(?:{_KEYWORDS}) +(?:\([^)]*\) *|self\.)?{word}(?![\w$.])",
        rf"(?:\w+ )*(?:const|let|var|val) +{word}(?![\w$])[^=]*=.*(?:=>|function|[({{\[]$)",
        rf"{_NOT_A_TYPE}(?:[\w<>\[\],.?*&:]+ +)*(?:[*&]|\w+::)?{word} *(?:<.*>)?\(.*\{{$",
        rf"{_NOT_A_TYPE}(?:[\w<>\[\],.?*&:]+ +)+(?:[*&]|\w+::)?{word} *\([^;]*$",
    )
    naming = {index: text.strip() for index, text in enumerate(texts) if name in text and len(text) < 500}
    for form in forms:
        found = [index for index, text in naming.items() if re.match(form, text)]
        if found:
            return found
    return []


def _last_line(texts: list[str], start: int) -> int:
    """Its body is what is indented further, and the brackets that close or open a part of it."""
    depth = indent_of(texts[start])
    last = start
    for index in range(start + 1, len(texts)):
        text = texts[index].strip()
        if not text:
            continue
        is_inside = indent_of(texts[index]) > depth
        if not is_inside and not (indent_of(texts[index]) == depth and _CLOSES.match(text)):
            break
        last = index
    return last + 1


def indent_of(text: str) -> int:
    return len(text) - len(text.lstrip())
