import uuid

from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from cursor_chat_history.linker.transfer.markdown import as_markdown
from cursor_chat_history.store import Edit, Message, Transcript, read_conversation, record

PIECES = [
    *(
        "\n",
        "\n",
        "\n\n",
        "\r",
        " ",
        "    ",
        "\t",
        "text",
        "# ",
        "## Message 9 (User)",
        "```",
        "````",
        "~~~",
        "`",
        "``",
    ),
    *("---", "===", "> ", "- ", "1. ", "<!--", "<script>", "![x](http://example.com)", "\\", "|", "\x1b[2J"),
]


@settings(max_examples=400)
@given(text=st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join))
@example(text="`\n- ")
@example(text="`\n`<script>`")
def test_no_stored_text_becomes_a_heading_html_or_an_image_or_swallows_one_of_ours(store, text):
    tool = Message("tool", text, tool=text, output=text, edits=[Edit(f"/{text}", text.split("\n"))])
    name = uuid.uuid4().hex
    record(
        store,
        Transcript(name, "cursor", [Message("user", text), tool, Message("assistant", "End")], title=text),
    )
    tokens = MarkdownIt().parse(markdown := as_markdown(read_conversation(store, name)))
    assert [token.tag for token in tokens if token.type == "heading_open"] == ["h1", "h2", "h2", "h2"]
    kinds = {inner.type for token in tokens for inner in (token, *(token.children or ()))}
    assert not kinds & {"html_block", "html_inline", "image"}
    assert "\x1b" not in markdown
