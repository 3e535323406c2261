"""Per-folder timelines of what coding agents did. `blocks` has their format, and `writing` keeps them."""
