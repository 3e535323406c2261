"""An empty store, copied from one that is made once. Making one takes longer than many a test."""

import atexit
import shutil
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from cursor_chat_history.store import Store
from cursor_chat_history.store.paths import store_path


def put_empty_store():
    """Give the user an empty store, unless its folder is there already."""
    folder = Path(store_path()).parent
    if not folder.exists():
        shutil.copytree(_made_once(), folder)


@cache
def _made_once():
    scratch = TemporaryDirectory()
    atexit.register(scratch.cleanup)
    with Store.open(Path(scratch.name, "store", "links.sqlite")) as store:
        return store.path.parent
