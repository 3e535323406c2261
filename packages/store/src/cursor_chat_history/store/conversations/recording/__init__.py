"""Recording conversations. `transcripts.py` is the way in, and `captures.py` that for hooks."""
