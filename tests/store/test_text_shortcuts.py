from hypothesis import given
from hypothesis import strategies as st

from cursor_chat_history.store.code_lines import Lines
from cursor_chat_history.store.words import _parser, find_blocks

LINES = [f"entry_{n}={n * 7919 % 1000}{'ab' * (n % 5)}" for n in range(2000)]
SIDE = Lines("\n".join(LINES), "").added
JOINED = "".join(LINES)


@given(st.integers(0, len(JOINED)), st.integers(1, 40), st.sampled_from(["", "a", "0", "_"]), st.booleans())
def test_a_long_change_that_is_searched_often_holds_just_what_its_text_does(start, size, stray, in_front):
    for _ in range(201):
        SIDE.holds("absent from it")
    piece = JOINED[start : start + size]
    piece = stray + piece if in_front else piece + stray
    assert SIDE.holds(piece) == (piece in JOINED)


@given(st.lists(st.sampled_from(["words", "\n", "\n\n", "\r\n", "\r", "```", "~~~", "    ", "py"])))
def test_code_blocks_are_where_a_parse_of_the_whole_text_finds_them(pieces):
    text = "".join(pieces)
    whole = [(*token.map, token.content) for token in _parser().parse(text) if token.type == "fence"]
    assert [(block.start_line, block.end_line, block.code) for block in find_blocks(text)] == whole
