"""The one way into the store. `run.py` has its steps, and `freshness.py` tells if any is due."""
