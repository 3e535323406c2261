"""The one way into the store, for hooks, backfill and catch-up alike. `run` has the steps in order."""
