"""A folder for each agent, which turns the agent's history files into transcripts.

`readers/sources.py` finds the files, and calls a `jobs` function here only when one of them has changed.
In every folder, `wire.py` describes the records as the agent writes them.
"""
