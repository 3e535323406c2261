"""Cursor, which has four kinds of history. One chat can be in several, and is taken from the richest.

The editor's main database, `state.vscdb`, is the richest:

- `editor_scan.py` lists its chats, and finds those that have changed.
- `editor.py` reads one chat with its subagents, whole or from a resume point.
- `threads.py` turns one composer, which is Cursor's record of a chat, into a transcript.
- `messages.py` turns one bubble, which is a prompt, reply, thought or tool call, into messages.
- `database.py` has the queries, and finds the folders that a chat belongs to.

The others have a file each:

- `chat_tabs.py` reads the chats of 2024, from each window's own database.
- `cli.py` reads the command-line agent's `store.db`.
- `transcripts.py` reads the agent transcripts in `~/.cursor/projects/`.

`wire.py` describes the records of all four.
"""
