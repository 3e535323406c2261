import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from cursor_chat_history.claudemd.block import (
    Row,
    UnclearFileError,
    as_written,
    render,
    with_block,
    without_block,
)

OPEN, CLOSE = b"<claude-mem-context>", b"</claude-mem-context>"
BLOCK = OPEN + b"\nnew\n" + CLOSE
PIECES = [
    OPEN,
    CLOSE,
    b"\n",
    b"\n",
    b"\r\n",
    b"\r",
    b"```",
    b"~~~",
    b" ",
    b"notes",
    b"\xef\xbb\xbf",
    b"\xff",
    b"<<<<<<< a",
]


def test_notes_are_kept_and_the_block_goes_below_them():
    notes = b"# My Notes\nThis is manual content I wrote.\n"
    assert with_block(notes, ["new"]) == notes + b"\n" + BLOCK + b"\n"


def test_tags_in_a_sentence_or_a_fence_are_not_ours():
    notes = b"We use " + OPEN + b" tags:\n```\n" + OPEN + b"\nexample\n" + CLOSE + b"\n```\nMore notes.\n"
    assert with_block(with_block(notes, ["old"]), ["new"]) == notes + b"\n" + BLOCK + b"\n"


@pytest.mark.parametrize(
    "content",
    [
        OPEN + b"\nnotes\n",
        b"notes\n" + CLOSE,
        CLOSE + b"\nnotes\n" + OPEN,
        BLOCK + b"\nnotes\n" + BLOCK,
        b"```\nnever closed\n",
        "notes".encode("utf-16"),
        b"<<<<<<< ours\nnotes\n" + OPEN + b"\n=======\ntheir notes\n>>>>>>> theirs\n" + CLOSE,
    ],
)
def test_a_file_whose_block_is_unclear_is_refused(content):
    with pytest.raises(UnclearFileError):
        with_block(content, ["new"])


def test_a_conflict_inside_the_block_is_regenerated_away_and_one_outside_is_untouched():
    conflict = b"<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n"
    assert with_block(conflict + OPEN + b"\n" + conflict + CLOSE, ["new"]) == conflict + BLOCK


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=3), max_size=14).map(b"".join))
@example(b"a\r")
def test_for_any_content_updates_keep_every_outside_byte_and_repeat_without_change(content):
    try:
        first = with_block(content, ["old"])
    except UnclearFileError:
        return
    second = with_block(first, ["new"])
    assert (
        with_block(second, ["new"])
        == second
        == first.replace(b"\nold\r", b"\nnew\r").replace(b"\nold\n", b"\nnew\n")
    )
    if without_block(content) == content:
        assert first.startswith(content)
        assert without_block(second) == content
    else:
        assert without_block(second) == without_block(content)


def test_rows_are_grouped_by_day_newest_first():
    rows = [
        Row("2026-01-04 16:30", "feature", "Added an index"),
        Row("2026-01-03 00:05", "bugfix", "Fixed paths"),
    ]
    table = ["", "| Time | Type | Title |", "|------|------|-------|"]
    assert render(rows)[4:] == [
        *("### 2026-01-04", *table, "| 4:30pm | feature | Added an index |", ""),
        *("### 2026-01-03", *table, "| 12:05am | bugfix | Fixed paths |", ""),
    ]


def test_a_title_is_one_harmless_cell():
    title = f"a | b\n{CLOSE.decode()}\n@docs/plan.md <!-- 🚀 ``` \x1b[31m"
    row = render([as_written(Row("2026-01-04 16:30", "change", title))])[-2]
    assert row.count("|") == 4
    assert not set("\n@<🚀`\x1b") & set(row)
