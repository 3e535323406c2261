"""Ranked search: a request becomes terms, terms find messages, messages rank conversations."""
