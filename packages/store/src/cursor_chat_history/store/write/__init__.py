"""Writing to the store. These modules import SQLModel, so a question never loads them.

A transcript goes through `prepare`, `match`, `merge` and `summary`, led by `conversations`. A function that
takes the store opens its own transaction, and one that takes a transaction is a part of its caller's.
"""
