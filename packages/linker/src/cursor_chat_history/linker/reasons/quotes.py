"""Quoting a passage: as text to read, without its Markdown, and cut only between sentences."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import TYPE_CHECKING

from cursor_chat_history.linker.reasons.model import Model
from cursor_chat_history.linker.reasons.passages import Passage, terms_of
from cursor_chat_history.store.patterns import lazy_regex
from cursor_chat_history.store.words import shortened

if TYPE_CHECKING:
    from markdown_it import MarkdownIt


_USUAL_LENGTH = 340
_LONGEST_QUOTE = 420
_LONGEST_AT_LENGTH = 800
_SENTENCE_END = lazy_regex(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)\s+(?=[^\s)])|(?<=[。！？])")
_FULL_WIDTH_STOP = lazy_regex("([。！？]) ")
_LITERAL_STARS = lazy_regex(r"(?<=[A-Za-z0-9)\]])\*+(?=[A-Za-z0-9(])|(?<=/)\*+(?=[/.])|(?<!\S)\*+(?=[/.]\S)")
_STAR = "\ufdd0"  # Unicode keeps it for a program's own use
_MARKUP = lazy_regex(r"[*~\\]|\]\(|(?<!\w)_")


def as_text(passage: Passage) -> str:
    """Give a passage's text without its Markdown.

    What a person typed, and a commit's message, stay as they are.
    An agent's emphasis and links go, and its code spans stay.
    """
    text = passage.text
    if passage.speaker in ("user", "commit"):
        return text
    text = text.lstrip("#> ")
    if text.startswith("|"):
        text = " — ".join(cell.strip() for cell in text.strip("|").split(" | ") if cell.strip())
    if not _MARKUP.search(text):
        return text
    # In `2**5 + 3**2` and `src/**/*.py`, the stars are no emphasis.
    text = _LITERAL_STARS.sub(lambda stars: _STAR * len(stars[0]), text)
    parts = []
    for token in _markdown_parser().parseInline(text)[0].children or ():
        is_kept = token.type == "code_inline" or token.markup.startswith("_")  # `__init__` is no emphasis
        mark = token.markup if is_kept else ""
        parts.append(f"{mark}{token.content}{mark}" if token.content else mark)
    return "".join(parts).replace(_STAR, "*")


def best_sentences(text: str, wanted: frozenset[str], model: Model) -> str:
    """Pick the neighbouring sentences that make the best short quote. `wanted` are the terms of the code."""
    runs = _longest_runs(sentences_of(text))
    if len(text) <= _USUAL_LENGTH:
        return _without_lead_in(runs[0]) if runs else ""

    def worth(index: int) -> float:
        run = runs[index]
        opening = 2 if index == 0 else 0  # a later sentence may lean on the one before it
        return (
            len(terms_of(run) & wanted) / 2
            + 4 * model.wording(run).tells_why
            + opening
            + min(len(run), 160) / 80
        )

    return shortened(_without_lead_in(runs[max(range(len(runs)), key=worth)]), _LONGEST_QUOTE)


def sentences_with(text: str, count_in: Callable[[str], int]) -> str:
    """Pick the first neighbouring sentences that have the most of what is counted."""
    return shortened(max(_longest_runs(sentences_of(text)), key=count_in, default=""), _LONGEST_QUOTE)


def at_length(quote: str, paragraph: str, continuation: Iterable[str]) -> str:
    """Give the quote with what stands around it, in whole sentences."""
    if len(paragraph) > _LONGEST_AT_LENGTH:
        rest = paragraph[max(0, paragraph.find(quote)) :]
        ends = (end.start() for end in _SENTENCE_END.finditer(f"{rest} ."))
        fitting = rest[: max((end for end in ends if end <= _LONGEST_AT_LENGTH), default=0)]
        return fitting if quote in fitting else quote
    parts = [paragraph]
    for following in continuation:
        if sum(map(len, parts)) + len(following) > _LONGEST_AT_LENGTH:
            break
        parts.append(following)
    while len(parts) > 1 and parts[-1].endswith(":"):
        parts.pop()
    return "\n".join(parts)


def sentences_of(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence]


def possible_quotes(text: str) -> list[str]:
    """List every way in which a passage may be quoted, or was by an earlier release."""
    sentences = sentences_of(text)
    runs = (
        _joined(sentences[start:end])
        for start in range(len(sentences))
        for end in range(start + 1, _end_of_run(sentences, start) + 1)
    )
    return [shortened(run, _LONGEST_QUOTE) for run in runs]


def _without_lead_in(run: str) -> str:
    """Leave out a last sentence that only leads in to what follows, such as "Let me fix that:"."""
    *others, last = sentences_of(run)
    rest = _joined(others)
    return rest if last.endswith(":") and len(rest) > len(last) else run


def _longest_runs(sentences: list[str]) -> list[str]:
    """Give each sentence together with those after it that fit."""
    return [_joined(sentences[start : _end_of_run(sentences, start)]) for start in range(len(sentences))]


def _end_of_run(sentences: list[str], start: int) -> int:
    end = start + 1
    while end < len(sentences) and len(_joined(sentences[start : end + 1])) <= _USUAL_LENGTH:
        end += 1
    return end


def _joined(sentences: list[str]) -> str:
    """Put sentences together again. No space follows a full-width stop."""
    return _FULL_WIDTH_STOP.sub(r"\1", " ".join(sentences))


@cache
def _markdown_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("zero").enable(["emphasis", "backticks", "link", "escape"])
