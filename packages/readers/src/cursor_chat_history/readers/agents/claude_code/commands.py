"""Claude Code's own commands that manage the session and ask nothing of the model.

Any other command, such as `/review` or one that the user wrote, is the person's request.
"""

_HOUSEKEEPING = """
    /add-dir /agents /bashes /bug /chrome /clear /color /compact /config /context /copy /cost /desktop /diff
    /doctor /effort /exit /export /extra-usage /fast /feedback /help /hooks /ide /install-github-app
    /install-slack-app /keybindings /login /logout /mcp /memory /migrate-installer /mobile /model /new
    /output-style /permissions /plugin /plugins /privacy-settings /quit /rate-limit-options /release-notes
    /reload-plugins /remote-control /remote-env /rename /reset /resume /rewind /sandbox /settings /skills
    /stats /status /tasks /teleport /terminal-setup /theme /todos /upgrade /usage /vim /voice
"""
_NAMES = frozenset(_HOUSEKEEPING.split())


def is_housekeeping(text: str) -> bool:
    """Whether the text is one of these commands, with or without arguments."""
    return text.startswith("/") and text.split(maxsplit=1)[0] in _NAMES
