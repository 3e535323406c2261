"""Telling whether a line is the work of a command, such as `sed` or a script, which left no lines to compare.

A person may have typed other lines into the same file before the commit.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

from cursor_chat_history.store.message_ids import LAST_NUMBER, message_id
from cursor_chat_history.store.read.edits import CHANGING_TOUCHES
from cursor_chat_history.store.read.links import StoredLink
from cursor_chat_history.store.sqlite import Database, read

_PART_OF_A_NAME = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")
_LOCK_FILE = re.compile(r"(?:[.-]lock(?:b|\.\w+)?|\bgo\.sum|shrinkwrap\.json|Package\.resolved)$")
_DEPENDENCY = re.compile(r"""\s*(?:require |gem |<\w+ Include=)?["']?([\w@][\w@./-]*).*?\d\.\d""")
_MESSAGES_BEFORE = 12
"""How far before a command the request for it, or the script that it runs, is looked for."""
_MOST_COMPARED = 200


class Command(NamedTuple):
    """A message that changed a file for a commit, and left no lines."""

    conversation_key: int
    conversation_id: str
    message_number: int
    fits_line: bool
    """What the line changes was spelt out there."""


class FileCommands:
    """The commands that changed one file for one commit."""

    def __init__(self, store: Database, links: Collection[StoredLink], path: str) -> None:
        self._path = path
        self._commands = [
            Command(link.conversation_key, link.conversation_id, number, fits_line=False)
            for link in links
            for number in changing_messages(store, link, path)
        ]
        self._own_words = [_words_of(_said(store, command, 0)) for command in self._commands]
        self._words_around = [
            _words_of(_said(store, command, _MESSAGES_BEFORE)) for command in self._commands
        ]

    def __bool__(self) -> bool:
        return bool(self._commands)

    def behind(self, text: str, replaced: Collection[str]) -> Command:
        """Give the command that has the words by which a line differs from those that it replaced.

        If none has, the last one is given, and does not fit.
        """
        from cursor_chat_history.readers.shell.packages import is_manifest

        changed = set() if _LOCK_FILE.search(self._path) else _changed_words(text, replaced)
        tries = [(changed, self._own_words), (changed, self._words_around)]
        dependency = is_manifest(self._path) and _DEPENDENCY.match(text)
        if dependency:  # a package manager chooses the version itself
            tries.insert(0, (_words_of(dependency[1]), self._own_words))
        for wanted, words in tries:
            for command, said in zip(self._commands, words, strict=True):
                if wanted <= said:
                    return command._replace(fits_line=True)
        return self._commands[0]


def _changed_words(text: str, replaced: Collection[str]) -> set[str]:
    """Give the words that a line gained over the likest old one, or else those that it lost."""
    words = _words_of(text)
    olds = map(_words_of, list(replaced)[:_MOST_COMPARED])
    old = min(olds, key=lambda other: len(words ^ other), default=set[str]())
    return words - old or old - words


def _words_of(text: str) -> set[str]:
    """Split names too, since a command may change only a part of one."""
    return {word.casefold() for word in _PART_OF_A_NAME.findall(text)}


def changing_messages(store: Database, link: StoredLink, path: str) -> list[int]:
    """List those of a link's messages that changed the file and left no lines, the last first."""
    if path not in link.files:
        return []
    with read(store) as transaction:
        return transaction.column(
            int,
            f"""SELECT DISTINCT message_id & {LAST_NUMBER}
            FROM (
                SELECT message_id, file_key FROM touches
                WHERE message_id IN :ids AND kind IN {CHANGING_TOUCHES}
                UNION ALL
                SELECT message_id, file_key FROM edits
                WHERE conversation_key = :key AND message_id IN :ids AND added = '' AND removed = '')
            CROSS JOIN files ON files.key = file_key
            WHERE path = :path
            ORDER BY 1 DESC""",
            ids=[message_id(link.conversation_key, number) for number in link.message_numbers],
            key=link.conversation_key,
            path=path,
        )


def _said(store: Database, command: Command, messages_before: int) -> str:
    """Give a command's text, with what was said and written in so many messages before it."""
    with read(store) as transaction:
        texts = transaction.column(
            str,
            """SELECT text FROM messages WHERE id BETWEEN :first AND :last
            UNION ALL
            SELECT added FROM edits WHERE conversation_key = :key AND message_id BETWEEN :first AND :last""",
            key=command.conversation_key,
            first=message_id(command.conversation_key, max(0, command.message_number - messages_before)),
            last=message_id(command.conversation_key, command.message_number),
        )
    return "\n".join(texts)
