"""The eight tools. They import the store's queries only when called, so the handshake need not wait.

`conversations.py` and `links.py` have four each, and `calls.py` has what they share. A tool's docstring and
the descriptions of its arguments are shown to agents.
"""
