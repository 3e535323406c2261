"""Naming the commits, conversations and quotes in some notes, and taking them out."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TypeAlias

from cursor_chat_history.linker.disclosure.withheld import Withheld, label_of, names_of_quote
from cursor_chat_history.linker.sharing.format import Quote, Record
from cursor_chat_history.store import AmbiguousError, NotFoundError

Records: TypeAlias = Mapping[str, Sequence[Record]]
"""By commit."""

_SHORTEST_NAME = 4


def quotes_in(records: Records) -> Iterator[tuple[str, Record, Quote]]:
    """Give each quote with its commit and its record. A record's come in the order that they were said."""
    for commit_hash, own in records.items():
        for record in own:
            for quote in sorted(record.quotes, key=lambda quote: quote.message):
                yield commit_hash, record, quote


def names_in(records: Records) -> set[str]:
    """Name everything that can be dropped: commits, conversations and quotes."""
    return {
        name
        for commit_hash, record, quote in quotes_in(records)
        for name in (commit_hash, record.id, label_of(record.id, quote.text))
    }


def labels_in(records: Records) -> set[str]:
    return {label_of(record.id, quote.text) for _, record, quote in quotes_in(records)}


def joined(several: Iterable[Records]) -> dict[str, list[Record]]:
    all_records: dict[str, list[Record]] = {}
    for records in several:
        for commit_hash, own in records.items():
            all_records.setdefault(commit_hash, []).extend(own)
    return all_records


def name_meant(given: str, names: Collection[str]) -> str:
    """Give the whole name that begins so. A conversation's id need not have its agent's prefix."""
    opening = given.rpartition(":")[2]
    if len(opening) < _SHORTEST_NAME and all(name.rpartition(":")[2] != opening for name in names):
        raise NotFoundError(f"{given!r} is no quote, conversation or commit. Give at least four characters.")
    meant = sorted(
        name for name in names if f":{given}" in f":{name}" and name.rpartition(":")[2].startswith(opening)
    )
    if given in meant:
        return given
    if not meant:
        raise NotFoundError(f"{given[:80]!r} is no quote, conversation or commit among these reasons.")
    if len(meant) > 1:
        raise AmbiguousError(f"{given!r} is ambiguous: it fits {', '.join(meant[:4])}. Give more of it.")
    return meant[0]


def names_to_withhold(records: Records, chosen: Collection[str]) -> dict[str, str | None]:
    """Give the chosen names, and those of every sentence under them, each with its conversation."""
    names: dict[str, str | None] = dict.fromkeys(chosen)
    for commit_hash, record, quote in quotes_in(records):
        for name in (commit_hash, record.id, label_of(record.id, quote.text)):
            if name in chosen:
                names |= dict.fromkeys([name, *names_of_quote(record.id, quote.text)], record.id)
    return names


def keeping(records: Records, is_kept: Callable[[str, Record, Quote], bool]) -> dict[str, list[Record]]:
    """Keep the quotes that pass, each asked about with its commit and its record."""
    kept = {}
    for commit_hash, own in records.items():
        left = list(filter(None, (record.keeping(partial(is_kept, commit_hash, record)) for record in own)))
        if left:
            kept[commit_hash] = left
    return kept


def is_withheld(withheld: Withheld, commit_hash: str, record: Record, quote: Quote) -> bool:
    return commit_hash in withheld or record.id in withheld or withheld.has_quote(record.id, quote.text)


def without(records: Records, withheld: Withheld) -> dict[str, list[Record]]:
    return keeping(records, lambda *quoted: not is_withheld(withheld, *quoted))
