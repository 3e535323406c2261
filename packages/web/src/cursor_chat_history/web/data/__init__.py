"""The queries that only the page needs."""
