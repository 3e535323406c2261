"""MCP tools and prompts over a cursor-chat-history store.

- `server.py` builds the server and serves it, and has the three prompts. Start there.
- `tools/` has the eight tools.
- `replies.py` shapes their replies, and fits them into an agent's context.
- `context_files.py` writes a whole conversation to a file for an agent to read.
"""
