"""The version of the rules for secrets. It is apart from them, so that a question need not load them."""

RULES_VERSION = 4
"""Raise it when the rules in `secrets/` find more. What is stored is then redacted again."""
