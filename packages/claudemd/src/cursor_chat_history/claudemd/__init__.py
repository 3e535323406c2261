"""Per-folder timelines of what coding agents did. `block.py` has their format; `timelines.py` keeps them."""
