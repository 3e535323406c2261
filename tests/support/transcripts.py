"""Small transcripts that go straight into a store, with no reader."""

from cursor_chat_history.store import Edit, Message, Transcript, record
from support.claude_chats import after


def chat(name, *texts, day=0, edit=None, agent="cursor", **fields):
    messages = [
        Message("assistant" if n % 2 else "user", text, after(days=day, seconds=n))
        for n, text in enumerate(texts)
    ]
    if edit:
        messages.append(
            Message(
                "tool", edit.path, after(days=day, minutes=1), tool="Edit", tool_kind="edit", edits=[edit]
            )
        )
    return Transcript(name, agent, messages, **fields)


def record_four_chats(store):
    edit = Edit("/w/shop/src/cart.py", ["walrus_total = 1"])
    record(
        store,
        chat(
            "shop",
            "Round the totals, apple pear",
            "Fixed it",
            edit=edit,
            workspace="/w/shop",
            title="Invoices",
            ai_summary="Quokka",
        ),
        chat("blog", "apple", "```py\nwalrus = 1\n```", day=10, agent="codex", workspace="/w/blog"),
        chat(
            "shop2",
            "walrus and cart.py in prose, apple",
            day=20,
            workspace="/w/shop2",
            relevant_files=["/w/shop2/data.py"],
        ),
        chat("empty"),
    )
