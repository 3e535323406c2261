"""The server that is running for a store, so that a second `open` can use it.

A server holds a lock for as long as it runs. So a record that a killed one left is never believed.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import msgspec
from filelock import Timeout

from cursor_chat_history.store import Store
from cursor_chat_history.store.paths import replace_file
from cursor_chat_history.web.guard import ticket_for

LOOPBACK = "127.0.0.1"


class Entrance(msgspec.Struct, frozen=True):
    """Where a server listens, and what lets one in."""

    port: int
    token: str

    def url(self, address: str) -> str:
        """Give a page's whole URL, which lets in whoever has it."""
        return self._url(address, self.token)

    def url_for_one_use(self, address: str) -> str:
        """Give a URL that works once, for a browser's command line, which other users can read."""
        return self._url(address, ticket_for(self.token))

    def _url(self, address: str, token: str) -> str:
        page, hash_sign, anchor = address.partition("#")
        joint = "&" if "?" in page else "?"
        return f"http://{LOOPBACK}:{self.port}{page}{joint}token={token}{hash_sign}{anchor}"


@contextmanager
def announced(store: Store, entrance: Entrance) -> Iterator[None]:
    """Let other runs find this server meanwhile, unless they find another already."""
    with ExitStack() as stack:
        with suppress(OSError):  # another has the lock, or the folder cannot be written: serve all the same
            stack.enter_context(store.lock("page").acquire(blocking=False))
            stack.callback(_record(store).unlink, missing_ok=True)
            replace_file(_record(store), msgspec.json.encode(entrance), mode=0o600)
        yield


def running_server(store: Store) -> Entrance | None:
    """Find the server that is running for this store, if any is."""
    with suppress(OSError, msgspec.DecodeError):
        try:
            with store.lock("page").acquire(blocking=False):
                _record(store).unlink(missing_ok=True)
        except Timeout:
            return msgspec.json.decode(_record(store).read_bytes(), type=Entrance)
    return None


def _record(store: Store) -> Path:
    return store.path.with_name(f"{store.path.name}.page.json")
