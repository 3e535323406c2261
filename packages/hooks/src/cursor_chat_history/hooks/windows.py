"""Quoting for the shells of Windows."""

import re

# PowerShell counts the curly ones as apostrophes too.
_APOSTROPHES = "'‘’‚‛"
_NEEDS_QUOTES = re.compile(rf"(?P<apostrophes>[{_APOSTROPHES}]+)|[^\w/:.=\-{_APOSTROPHES}]+")


def quoted_for_windows(word: str) -> str:
    """Quote a path or a name for both PowerShell and Git Bash, since a hook may be given to either.

    PowerShell takes a command that begins with a quote for a string, and the `&` that cures that is an error
    in bash. Both accept quotes in the middle of a word, so only the characters that need them get them.
    """
    return _NEEDS_QUOTES.sub(_quoted_run, word)


def powershell_string(text: str) -> str:
    """Write a text as a PowerShell string in which nothing is expanded."""
    doubled = re.sub(f"[{_APOSTROPHES}]", r"\g<0>\g<0>", text)
    return f"'{doubled}'"


def _quoted_run(run: re.Match[str]) -> str:
    if run["apostrophes"]:
        return f'"{run[0]}"'
    return f"'{run[0]}'"
