"""Bringing the store up to date. `run.py` has a sync's steps, and `freshness.py` tells if any is due."""
