import pytest
from hypothesis import given
from hypothesis import strategies as st

from cursor_chat_history.store import (
    Edit,
    Filter,
    InvalidInputError,
    Message,
    Search,
    list_conversations,
    record,
    search_conversations,
)
from support.claude_chats import after
from support.transcripts import chat, record_four_chats


def found(store, *search, only=None, **options):
    return [
        c.conversation_id for c in search_conversations(store, Search(*search, **options), only).conversations
    ]


@pytest.mark.parametrize(
    ("query", "text", "decoy"),
    [
        ("修复", "先修复retry逻辑再发布", "复修"),
        ("retry", "先修复retry逻辑再发布", "other"),
        ("发布", "先修复retry逻辑再发布", "发 x 布"),
        ("100%", "covers 100% of it", "covers 100 of them"),
        ("max_size", "set max_size now", "the max size and maxXsize"),
        ("c++", "written in C++", "written in C"),
        ("a-b", "try a-b tests", "try a b tests"),
        ("=>", "x => y", "x > y"),
        ('"unmatched', "an unmatched quote", "other"),
        ("AND", "this AND that", "other"),
        ("caching", "it caches results", "other"),
        ("resume", "her résumé", "other"),
        ("Résumé", "a resume", "other"),
        ("header", "call parseHTTPHeader", "other"),
        ("parse http", "call parseHTTPHeader", "parse only"),
        ("timeout", "read_timeout_ms", "other"),
        ('"retry loop"', "the retry loop", "loop and retry"),
        ("why does the cart round?", "cart totals are rounded", "the cart does why"),
    ],
)
def test_a_query_finds_its_text_and_not_a_near_miss(store, query, text, decoy):
    record(store, chat("hit", "Hello", text), chat("decoy", "Hello", decoy))
    (result,) = search_conversations(store, Search(query)).conversations
    (excerpt,) = result.excerpts
    assert (result.conversation_id, excerpt.message_number, excerpt.role, excerpt.text) == (
        "hit",
        2,
        "assistant",
        text,
    )
    assert excerpt.highlights


@given(text=st.text(min_size=1, max_size=40) | st.text("\"'*^:()-+% _\\NEAROD\ud800", min_size=1))
def test_no_text_is_ever_syntax(store, text):
    record(store, chat("c", "plain"))
    for type_ in ("all", "code", "files", "project"):
        search = Search(text, [text], like_pattern=text, type=type_)
        assert search_conversations(store, search, Filter(files=[text], file_pattern=text)).total_found <= 1


@pytest.mark.parametrize("words", [900, 9000])
@pytest.mark.parametrize("query", ["sleeps", "sleeping"])
def test_an_excerpt_comes_from_deep_inside_a_long_message(store, words, query):
    record(store, chat("c", f"{'filler ' * words}the walrus sleeps {'filler ' * words}"))
    (excerpt,) = search_conversations(store, Search(query)).conversations[0].excerpts
    assert len(excerpt.text) < 330
    assert [excerpt.text[start:end] for start, end in excerpt.highlights] == ["sleeps"]


def test_words_together_rank_above_words_apart_and_the_current_project_first_among_equals(store):
    record(
        store,
        chat("apart", "Hi", "about retry", "and a timeout", day=3),
        chat("here", "Hi", "retry timeout", workspace="/w/shop"),
        chat("newer", "Hi", "retry timeout", day=1, workspace="/w/blog"),
    )
    assert found(store, "retry timeout") == ["newer", "here", "apart"]
    assert found(store, "retry timeout", near="/w/shop") == ["here", "newer", "apart"]


def test_a_question_with_no_exact_match_falls_back_and_says_so(store):
    record(store, chat("most", "authentication tokens expire"), chat("some", "tokens"), chat("none", "other"))
    results = search_conversations(store, Search("why do authentic tokens expire so strangely"))
    assert ([c.conversation_id for c in results.conversations], results.partial) == (["most", "some"], True)
    assert not search_conversations(store, Search("tokens")).partial


def test_a_question_finds_the_chat_that_lacks_a_word_before_one_that_has_them_all_scattered(store):
    scattered = ["I tried it", "Detect the OS", "A duplicate row", "Nice code", *["Other talk"] * 300]
    record(store, chat("long", *scattered))
    record(store, chat("right", "How do we detect code duplication?", "Use dupl to detect duplicate code."))
    assert found(store, "what was tried to detect duplicate code") == ["right", "long"]
    assert found(store, "tried detect duplicate code") == ["long"]


def test_words_in_one_sentence_rank_above_words_in_one_huge_summary(store):
    record(store, chat("short", "The cache went stale", "Yes"))
    record(store, chat("huge", "Hello", "Yes", day=1, ai_summary=f"stale {'padding ' * 2000} cache"))
    assert found(store, "stale cache") == ["short", "huge"]


def test_a_name_that_was_only_ever_written_is_found_in_the_edit(store):
    record(store, chat("writer", "Wait for it", edit=Edit("/shop/a.py", ["def wait_for_flush():"], [])))
    [result] = search_conversations(store, Search("wait_for_flush")).conversations
    assert "def wait_for_flush" in result.excerpts[0].text


def test_a_bare_slash_command_does_not_stand_for_the_conversation(store):
    record(store, chat("c", "/ide", "Connected", "Retry the uploads"))
    assert list_conversations(store).conversations[0].first_message == "Retry the uploads"


def test_a_pasted_plan_gives_its_heading_as_the_title(store):
    record(store, chat("plan", "Implement the following plan:\n\n# Plan: Retry uploads\n\n## Context"))
    record(store, chat("code", "Fix this:\n\n# load it\nrows = load()", day=-1))
    assert [c.title for c in list_conversations(store).conversations] == ["Retry uploads", None]


@pytest.fixture
def history(store):
    record_four_chats(store)
    return store


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"query": "invoice"}, {"shop"}),
        ({"query": "quokka"}, {"shop"}),
        ({"query": "data.py"}, {"shop2"}),
        ({"keywords": ["pear", "prose"]}, {"shop", "shop2"}),
        ({"keywords": ["apple", "pear"], "operator": "AND"}, {"shop"}),
        ({"keywords": ["pear", "prose"], "operator": "AND"}, set()),
        ({"like_pattern": "r_und%pear"}, {"shop"}),
        ({"query": "apple", "keywords": ["prose"]}, {"shop2"}),
        ({"query": "walrus", "type": "code"}, {"shop", "blog"}),
        ({"query": "walrus", "include_code": False}, {"shop2"}),
        ({"query": "cart.py", "type": "files"}, {"shop"}),
        ({"query": "*.py", "type": "files"}, {"shop", "shop2"}),
        ({"query": "blog", "type": "project"}, {"blog"}),
        ({"query": "apple", "only": Filter(agent="codex")}, {"blog"}),
    ],
)
def test_each_way_to_search_leaves_something_out(history, options, expected):
    assert set(found(history, **options)) == expected


@pytest.mark.parametrize(
    ("only", "expected"),
    [
        (Filter(), "shop2 blog shop"),
        (Filter(include_empty=True), "empty shop2 blog shop"),
        (Filter(project="shop"), "shop"),
        (Filter(project="/w/shop/"), "shop"),
        (Filter(project="/w/shop/src"), "shop"),
        (Filter(agent="Codex"), "blog"),
        (Filter(since=after(days=5)), "shop2 blog"),
        (Filter(until=after(days=5)), "shop"),
        (Filter(keywords=["pear", "prose"]), "shop2 shop"),
        (Filter(files=["src/cart.py"]), "shop"),
        (Filter(files=["a.py"]), ""),
        (Filter(file_pattern="src/**/*.py"), "shop"),
        (Filter(min_length=40), "shop"),
        (Filter(min_quality=50), "shop"),
        (Filter(has_code=True), "blog shop"),
    ],
)
def test_each_filter_applies_before_the_limit_and_the_total_is_true(history, only, expected):
    pages = [list_conversations(history, only, limit=1, offset=offset) for offset in range(5)]
    assert [c.conversation_id for page in pages for c in page.conversations] == expected.split()
    assert {page.total_found for page in pages} == {len(expected.split())}


def test_a_chat_that_was_idle_through_a_span_is_not_in_it(store):
    resumed = chat("c", "January")
    resumed.messages.append(Message("user", "March", after(days=60)))
    record(store, resumed)
    assert list_conversations(store, Filter(since=after(days=20), until=after(days=40))).total_found == 0


def test_the_quality_score_adds_up_its_factors(history):
    (item,) = list_conversations(history, Filter(project="shop"), with_quality=True).conversations
    assert item.quality_score == 12 + 20 + 25 + 7 + 3
    assert (item.quality_factors.has_solution_indicators, item.quality_factors.conversation_depth) == (
        True,
        "shallow",
    )


def test_related_conversations_say_why(history):
    record(
        history,
        chat("again", "Nothing alike", edit=Edit("/w/shop/src/cart.py", ["x"]), workspace="/w/shop"),
        chat("words", "totals"),
    )
    related = {
        c.conversation_id: c.related_because
        for c in list_conversations(history, related_to="shop").conversations
    }
    assert next(iter(related.items())) == ("again", ["shares files: src/cart.py"])
    assert (related["words"], "shop" in related) == (["shares words: totals"], False)


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda store: found(store, " "), "Give a query"),
        (lambda store: found(store, "x" * 1001), "at most 1000"),
        (lambda store: found(store, like_pattern="%a" * 101), "at most 200"),
    ],
)
def test_bad_input_names_its_cause(store, ask, cause):
    with pytest.raises(InvalidInputError, match=cause):
        ask(store)
