"""Writing to the store. A question loads these modules only when there is something new to record.

A transcript goes through `prepare`, `match`, `merge` and `summary`, led by `conversations`. A function that
takes the store opens its own transaction, and one that takes a transaction is a part of its caller's.
"""
