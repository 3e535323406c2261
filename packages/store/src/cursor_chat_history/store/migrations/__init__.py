"""Bringing an older file up to the current schema. A released step is never edited."""
