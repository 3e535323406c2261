"""What the linker adds to the store's searches and lists."""

import pytest

from cursor_chat_history.linker import History
from cursor_chat_history.linker.stats import analytics
from cursor_chat_history.store import Filter, InvalidInputError, Search
from support.transcripts import record_four_chats


def test_analytics_cover_files_languages_real_dates_and_agents(store):
    record_four_chats(store)
    figures = analytics(store, Filter(), ("files", "languages", "temporal", "size"))
    assert (figures.overview.total_messages, figures.overview.agents) == (6, {"cursor": 2, "codex": 1})
    assert [(f.file, f.conversations) for f in figures.breakdowns.files] == [
        ("src/cart.py", ["shop"]),
        ("data.py", ["shop2"]),
    ]
    assert [(use.language, use.code_blocks, use.edits) for use in figures.breakdowns.languages] == [
        ("python", 1, 1)
    ]
    assert [p.period for p in figures.breakdowns.temporal if p.conversation_count] == [
        "2026-03-02",
        "2026-03-12",
        "2026-03-22",
    ]
    assert sum(size.count for size in figures.breakdowns.size.bins) == 3


def test_an_unknown_agent_is_refused_with_those_that_are_known(store):
    with pytest.raises(InvalidInputError, match="claude-code"):
        History().search(Search("x"), Filter(agent="emacs"))
