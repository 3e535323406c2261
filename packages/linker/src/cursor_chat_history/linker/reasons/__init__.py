"""Choosing the passages that tell why some lines are so. `explain` is the entry point, and calls no model.

`turns` reads the messages, `passages` cuts them up, and `dialogue` tells how each was answered, with `picks`
for lists. `shortlist` keeps the nearest by `likeness`, `signals` measures those, `model` weighs them, and
`rank` quotes the best.
"""
