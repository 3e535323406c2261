"""Each command's options and steps.

`--help` imports all of these modules, so each imports what is slow inside its functions.
A command's docstring is its help text.
"""
