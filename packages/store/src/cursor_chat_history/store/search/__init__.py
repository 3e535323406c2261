"""Ranked search: `candidates` finds conversations, `ranking` orders them, and `results` quotes them."""
