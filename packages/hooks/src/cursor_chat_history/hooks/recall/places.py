"""The repository around a file, named as the store names it. A hook has no time to run git."""

import os


class Place:
    def __init__(self, location: str, top: str, git_dir: str) -> None:
        self.location = location
        self.top = top
        self.git_dir = git_dir
        self.path = location[len(top) :].lstrip("/")

    def is_project_of(self, folder: str) -> bool:
        """Tell whether an agent that has this folder open is at work here: in a checkout, or just above."""
        if not os.path.isabs(folder):
            return False
        real = _real(folder)
        around = place_of(real)
        if around and around.git_dir == self.git_dir:
            return True
        return _is_within(self.top, real) and not _is_within(_real(os.path.expanduser("~")), real)


def place_of(name: str) -> Place | None:
    location = _real(name)
    top = location
    while not os.path.lexists(f"{top}/.git"):
        top, _, passed = top.rpartition("/")
        if not (top and passed):
            return None
    own = _pointer(f"{top}/.git") or _real(f"{top}/.git")
    return Place(location, top, _pointer(f"{own}/commondir") or own)


def _pointer(file: str) -> str | None:
    if not os.path.isfile(file):
        return None
    with open(file, encoding="utf-8") as opened:
        return _real(os.path.join(os.path.dirname(file), opened.read(4096).removeprefix("gitdir:").strip()))


def _real(name: str) -> str:
    real = os.path.realpath(name).replace(os.sep, "/")
    return real[0].lower() + real[1:] if real[1:2] == ":" else real


def _is_within(location: str, folder: str) -> bool:
    return f"{location}/".startswith(f"{folder.rstrip('/')}/")
