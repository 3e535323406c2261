"""Reading the store, in SQL on a read-only connection."""
