"""What we made that was not there before, so that `uninstall` takes out that much and no more."""

from contextlib import suppress
from pathlib import Path

import msgspec

from cursor_chat_history.store.disk import OWNER_ONLY, home_folder, replace_file


class Manifest(msgspec.Struct):
    created: set[str] = set()
    """Files, folders, and `file#key/key` for a container inside a JSON file."""
    hosts: set[str] = set()
    """The key of each, which names its folder if a variable had moved that."""
    repositories: set[str] = set()
    recalls: bool = False
    """The agents' reads are hooked too."""

    @classmethod
    def load(cls) -> "Manifest":
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(_path().read_bytes(), type=cls)
        return cls()

    def joined(self, other: "Manifest") -> "Manifest":
        return Manifest(
            self.created | other.created,
            self.hosts | other.hosts,
            self.repositories | other.repositories,
            self.recalls,
        )

    def save(self) -> None:
        if self == Manifest():
            _path().unlink(missing_ok=True)
        elif self != self.load():
            _path().parent.mkdir(mode=0o700, exist_ok=True)
            replace_file(_path(), msgspec.json.encode(self, order="sorted"), OWNER_ONLY)


def _path() -> Path:
    return Path(home_folder(), "installed.json")
