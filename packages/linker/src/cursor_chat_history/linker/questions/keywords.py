"""Where a conversation mentions some keywords."""

import re
from collections.abc import Sequence

from cursor_chat_history.store import Store
from cursor_chat_history.store.answers import KeywordMatch
from cursor_chat_history.store.conversations import conversation_texts

_EXCERPTS = 3
_AROUND = 50


def keyword_matches(store: Store, conversation_id: str, keywords: Sequence[str]) -> list[KeywordMatch]:
    return matches_in(conversation_texts(store, conversation_id), keywords)


def matches_in(texts: Sequence[str], keywords: Sequence[str]) -> list[KeywordMatch]:
    matches = []
    for keyword in keywords:
        pattern = re.compile(re.escape(keyword), re.IGNORECASE)
        hits = [hit for text in texts for hit in pattern.finditer(text)]
        if hits:
            excerpts = list(map(_excerpt, hits[:_EXCERPTS]))
            matches.append(KeywordMatch(keyword=keyword, count=len(hits), excerpts=excerpts))
    return matches


def _excerpt(hit: re.Match[str]) -> str:
    start = max(0, hit.start() - _AROUND)
    end = hit.end() + _AROUND
    excerpt = " ".join(hit.string[start:end].split())
    if start > 0:
        excerpt = f"...{excerpt}"
    if end < len(hit.string):
        excerpt = f"{excerpt}..."
    return excerpt
