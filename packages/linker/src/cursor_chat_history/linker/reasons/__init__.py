"""Choosing the passages of a conversation that tell why some lines are so. No model is called.

`turns` reads the messages, `passages` cuts them up, `signals` measures each passage, `rank` weighs those
signals, and `quotes` cuts the best passages down to quotes. `explain` is the entry point.
"""
