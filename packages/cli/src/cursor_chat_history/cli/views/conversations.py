"""Lists, search results and whole conversations."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from cursor_chat_history.cli.views.terminal import Line, line, local_time
from cursor_chat_history.store.answers.conversations import (
    Browsed,
    Found,
    Listed,
    ShownEdit,
    ShownMessage,
    WholeConversation,
)
from cursor_chat_history.store.database import Store
from cursor_chat_history.store.queries.lookup import short_id
from cursor_chat_history.store.text.words import counted, shortened

ShortId: TypeAlias = Callable[[str], str]

_ROLE_STYLES = {"user": "bold green", "assistant": "bold blue", "thinking": "dim", "tool": "magenta"}
_DIFF_LINES = 12


def shortener(store: Store) -> ShortId:
    def shorten(conversation_id: str) -> str:
        with store.reading() as transaction:
            return short_id(transaction, conversation_id)

    return shorten


def heading(item: Listed, short: ShortId) -> Iterator[Line]:
    title = item.title or item.first_message or "(no messages)"
    yield line((short(item.conversation_id), "yellow"), "  ", (title, "bold"), clipped=True)
    about = [local_time(item.updated_at) + "?" * bool(item.times_inferred), item.agent, item.project_name]
    about += [counted(item.message_count, "message"), "source deleted" if item.source_missing else None]
    yield line((" · ".join(filter(None, about)), "dim"), indent=2, clipped=True)


def listing(items: Sequence[Browsed], short: ShortId) -> Iterator[Line]:
    for item in items:
        yield from heading(item, short)
        yield from (line(reason, indent=2) for reason in item.related_because or ())


def results(items: Sequence[Found], short: ShortId) -> Iterator[Line]:
    for index, item in enumerate(items):
        yield from [line()] * bool(index)
        yield from heading(item, short)
        for excerpt in item.excerpts:
            label = f"#{excerpt.message_number} {excerpt.role}{' (undone)' if excerpt.undone else ''}: "
            text = line((label, "cyan"), excerpt.text, indent=2)
            for start, end in excerpt.highlights:
                text.stylize("bold red", len(label) + start, len(label) + end)
            yield text


def transcript(whole: WholeConversation, short: ShortId, *, brief: bool) -> Iterator[Line]:
    about = whole.conversation
    yield from heading(about, short)
    for label, names in (
        ("Edited", about.captured_files),
        ("Commits", [commit[:7] for commit in about.commits]),
    ):
        if names:
            more = f" and {len(names) - 8} more" if len(names) > 8 else ""
            yield line((f"{label}: ", "dim"), ", ".join(names[:8]) + more, indent=2)
    for message in whole.messages:
        if not brief or message.role in ("user", "assistant"):
            yield from _message(message)
    for edit in whole.hooked_edits:
        yield from (line(), line((f"{local_time(edit.time)} reported by a hook", "dim")), *_edit(edit))


def _message(message: ShownMessage) -> Iterator[Line]:
    about = [local_time(message.time) + "?" * bool(message.time_inferred)]
    about += ["subagent"] * bool(message.subagent) + ["failed"] * bool(message.failed)
    if message.undone:
        about.append("undone")
    yield line()
    speaker = (message.tool or message.role, _ROLE_STYLES[message.role])
    yield line((f"#{message.number} ", "cyan"), speaker, (f"  {' · '.join(about)}", "dim"))
    if message.edits:
        yield from (text for edit in message.edits for text in _edit(edit))
    elif message.text:
        yield line((message.text, "dim") if message.role == "thinking" else message.text, indent=2)
    if message.output:
        yield line((shortened(message.output, 300), "dim"), indent=4)


def _edit(edit: ShownEdit) -> Iterator[Line]:
    yield line(edit.path, (f"  +{len(edit.added)} -{len(edit.removed)}", "dim"), indent=2)
    for mark, style, side in (("-", "red", edit.removed), ("+", "green", edit.added)):
        yield from (
            line((mark + text.expandtabs(4), style), indent=4, clipped=True) for text in side[:_DIFF_LINES]
        )
        if len(side) > _DIFF_LINES:
            yield line((f"… {counted(len(side) - _DIFF_LINES, 'more line')}", "dim"), indent=4)
