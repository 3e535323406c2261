"""Giving a team the reasons, as git notes on the remote that it already has."""
