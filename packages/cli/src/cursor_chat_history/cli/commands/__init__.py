"""Each command's options and steps.

All of these modules are imported before any command runs, so each imports what is slow inside its functions.
A command's docstring is its help text.
"""
