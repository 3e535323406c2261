"""Our own answers, where an agent ran one of our commands and its conversation kept the output."""

import re
from collections.abc import Iterable
from functools import cached_property

from cursor_chat_history.linker.listener import SyncListener
from cursor_chat_history.store import Store
from cursor_chat_history.store.marks import HANDOFF_OPENS, RECALL_OPENS
from cursor_chat_history.store.read.conversations import stored_ids
from cursor_chat_history.store.read.exclusions import forgotten_ids
from cursor_chat_history.store.words import LEFT_OUT

CLEARED = "[an answer that may have told of a forgotten conversation]"

_RUNS_US = re.compile(
    r"""(?:cursor-chat-history-mcp|-m[ ]cursor_chat_history)[^\s;&|]*[ \t]+
    (?P<command>[a-z$"'-][^\s;&|]*)(?P<rest>(?:>&|[^\n;&])*)""",
    re.VERBOSE,
)
_NAMES_A_CONTEXT_FILE = re.compile(r"\.cursor-chat-history[/\\]context")
_NAMES_OUR_DATA = re.compile(r"CursorChatHistory[/\\]links\.sqlite|notes.{1,9}chat-history")
_QUOTES_NOTHING = ("sync", "setup", "uninstall", "meaning", "--help", "--version")
_NAMES_WHAT_IT_QUOTES = ("why", "search", "list", "show", "export", "link")
# An alias or a script may run us, or the output may have gone by way of a file.
_LOOKS_LIKE_OUR_ANSWER = re.compile(
    rf"""^[# ]*q[0-9a-f]{{7}}[ ] | "q[0-9a-f]{{7}}":[ ]" | ^[ ]*(?:You|The[ ]\w+).{{0,30}}[ ]\(\#\d+\):[ ]
    | "messageNumber":[ ] | ^\#\#[ ]Why[ ](?:these[ ]changes|`) | ^>[ ]\*\*The[ ](?:author|agent|plan)
    | {re.escape(RECALL_OPENS)} | {re.escape(HANDOFF_OPENS)}""",
    re.VERBOSE | re.MULTILINE,
)
_SHOWN_ID = 8
_WORD = re.compile(r"[\w-]+")


class OwnOutput:
    """Clears forgotten conversations from our own output. It goes by what was stored when it was made."""

    def __init__(self, store: Store, listener: SyncListener) -> None:
        self._store = store
        self._listener = listener
        self.forgotten = _short_ids(forgotten_ids(store))

    def without_forgotten(self, command: str, output: str) -> str:
        """Clear an output of ours, unless it plainly tells of other conversations only."""
        if not self.forgotten:
            return output
        runs = [run for run in _RUNS_US.finditer(command) if run["command"] not in _QUOTES_NOTHING]
        if runs:
            is_safe = all(map(_names_all_that_it_quotes, runs)) and self._is_only_about_others(
                command, output
            )
            return output if is_safe else CLEARED
        if _NAMES_OUR_DATA.search(command):
            return CLEARED
        if _NAMES_A_CONTEXT_FILE.search(command):
            return output if self._is_only_about_others(command, output) else CLEARED
        # A subagent may pass an answer on. An id that is only a short word could be there by chance.
        if any(len(word) == _SHOWN_ID for word in _words(output) & self.forgotten):
            return CLEARED
        if _LOOKS_LIKE_OUR_ANSWER.search(output):
            return CLEARED
        return self._listener.without_rows(output)

    def _is_only_about_others(self, command: str, output: str) -> bool:
        if not self.forgotten.isdisjoint(_words(f"{command} {output}")):
            return False
        # The part that was left out may have named any conversation.
        evidence = command if LEFT_OUT in output else f"{command} {output}"
        return not self._stored.isdisjoint(_words(evidence))

    @cached_property
    def _stored(self) -> set[str]:
        return _short_ids(stored_ids(self._store))


def _names_all_that_it_quotes(run: re.Match[str]) -> bool:
    """Tell whether a command's output has the id of each conversation that it quotes.

    A filter such as `head` may keep a conversation's words and lose its id. `show` has only one's.
    """
    if "|" in run["rest"]:
        return run["command"] == "show"
    return run["command"] in _NAMES_WHAT_IT_QUOTES


def _short_ids(conversation_ids: Iterable[str]) -> set[str]:
    return {name.split(":", 1)[-1][:_SHOWN_ID] for name in conversation_ids}


def _words(text: str) -> set[str]:
    return {word[:_SHOWN_ID] for word in _WORD.findall(text)}
