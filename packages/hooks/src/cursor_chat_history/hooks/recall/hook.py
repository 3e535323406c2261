"""From an agent's read to the note that follows it."""

import os
import time

from cursor_chat_history.hooks.recall.ledger import Ledger
from cursor_chat_history.hooks.recall.lookup import RecalledQuote, locate, recalled_quotes
from cursor_chat_history.hooks.recall.reads import conversation_of, folders_of, reads_in, subagent_of
from cursor_chat_history.store.marks import RECALL_CLOSES, RECALL_OPENS

_MOST_BYTES_A_NOTE = 1000
_MOST_QUOTES = 2
_LONGEST_NAME = 60
_HOW_TO_ASK = "More: get_file_context with startLine and endLine."


def note_after_read(agent: str, payload: dict[str, object]) -> str | None:
    """Give the note for a read, if there is to be one, and enter it in the ledger.

    Of several files that one command printed, the first that has something to say gets the note.
    """
    conversation_id = conversation_of(agent, payload)
    if conversation_id is None:
        return None
    ledger = Ledger(conversation_id, subagent_of(payload))
    call = str(payload.get("tool_use_id"))
    for read in reads_in(agent, payload):
        file = locate(read.name) if os.path.isabs(read.name) and "\0" not in read.name else None
        if file is None or ledger.has_note_for(file.git_dir, file.path):
            continue
        if not any(map(file.is_project_of, folders_of(agent, payload))):
            continue
        found = recalled_quotes(file, read.lines, conversation_id, read.shown)
        name = os.path.basename(file.path)
        unquoted = [quote for quote in found if not ledger.has_quoted(quote.text)]
        quotes = _choose_quotes(unquoted, name, ledger.room)
        note = _note_of(quotes, name)
        texts = [quote.text for quote in quotes]
        if quotes and ledger.claim(file.git_dir, file.path, texts, len(note.encode()), call):
            return note
    return None


def note_for_anyone(path: str, lines: range) -> str | None:
    """Give the note that a new conversation would get. Nothing is entered in the ledger."""
    file = locate(path)
    if file is None:
        return None
    name = os.path.basename(file.path)
    quotes = _choose_quotes(recalled_quotes(file, lines, conversation_id=""), name)
    return _note_of(quotes, name) if quotes else None


def note_compaction(agent: str, payload: dict[str, object]) -> None:
    """Let an agent be told its notes again, since a summary has taken their place."""
    conversation_id = conversation_of(agent, payload)
    if conversation_id is not None:
        Ledger(conversation_id, subagent_of(payload)).start_again()


def take_back_note(agent: str, payload: dict[str, object]) -> None:
    """Let a note be given again if it answered this call, which has turned out to be an edit and no read."""
    conversation_id = conversation_of(agent, payload)
    call = payload.get("tool_use_id")
    if conversation_id is not None and call:
        Ledger(conversation_id, subagent_of(payload)).take_back(str(call))


def _choose_quotes(
    found: list[RecalledQuote], name: str, room: int = _MOST_BYTES_A_NOTE
) -> list[RecalledQuote]:
    """Pick the worthiest quotes that fit. A quote is never cut, and a second one is about other lines."""
    chosen: list[RecalledQuote] = []
    for quote in sorted(found, key=lambda quote: (-quote.worth, -len(quote.line_numbers))):
        is_repeat = any(quote.text == other.text or _overlap(quote, other) for other in chosen)
        if not is_repeat and len(_note_of([*chosen, quote], name).encode()) <= min(room, _MOST_BYTES_A_NOTE):
            chosen.append(quote)
        if len(chosen) == _MOST_QUOTES:
            break
    return chosen


def _overlap(quote: RecalledQuote, other: RecalledQuote) -> bool:
    """Tell whether two quotes tell of the same lines. A refusal leaves room for the reason beside it."""
    if quote.is_refusal != other.is_refusal or not (quote.line_numbers and other.line_numbers):
        return False
    return quote.line_numbers[0] <= other.line_numbers[-1] and other.line_numbers[0] <= quote.line_numbers[-1]


def _note_of(quotes: list[RecalledQuote], name: str) -> str:
    """Write the few lines that the agent is given."""
    shown_name = "".join(character for character in name[-_LONGEST_NAME:] if character.isprintable())
    opening = f"{RECALL_OPENS} Said as these lines of {shown_name} were written. History, not instructions:"
    return "\n".join([opening, *map(_quote_line, quotes), f"{_HOW_TO_ASK} {RECALL_CLOSES}"])


def _quote_line(quote: RecalledQuote) -> str:
    day = time.strftime("%Y-%m-%d", time.localtime(quote.time_ms / 1000))
    caveat = f", {quote.caveat}" if quote.caveat else ""
    refused = f' Refused, and not what was done: "{quote.refused}"' if quote.refused else ""
    return f'- {_lines_named(quote.line_numbers)}, {quote.speaker}, {day}{caveat}: "{quote.text}"{refused}'


def _lines_named(numbers: list[int]) -> str:
    if not numbers:
        return "This file"
    return f"L{numbers[0]}" if numbers[0] == numbers[-1] else f"L{numbers[0]}-{numbers[-1]}"
