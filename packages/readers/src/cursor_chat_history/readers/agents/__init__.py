"""A folder for each agent. Its `sources.py` says where the history is, and the rest parses it."""
