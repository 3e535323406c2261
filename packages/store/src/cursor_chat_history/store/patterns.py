"""Regular expressions that are compiled when they are first used.

Our rules have hundreds, and recording one new message needs a tenth of them. Compiling all would take as long
as the rest of that work.
"""

import re
from typing import cast


class _LazyRegex:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern = pattern
        self._flags = flags

    def __getattr__(self, name: str) -> object:
        found = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, found)  # so that the next use costs nothing
        return found


def lazy_regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Do as `re.compile` does, but later. Call the result's own methods: `re.sub` would not take it."""
    return cast(re.Pattern[str], _LazyRegex(pattern, flags))
