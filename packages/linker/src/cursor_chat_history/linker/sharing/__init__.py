"""Giving a team the reasons, as git notes on the remote that it already has.

`exchange` is the way in. `notes` is the format, and `disclosure` decides what may be put in a note.
"""
