import gzip
import json
from pathlib import Path

import pytest

from cursor_chat_history.store import Store
from cursor_chat_history.store.locations import store_path
from support.released_store import RELEASES, answers
from support.syncing import assert_sound, sync


def known_then(now, then):
    """Today's answer without the fields that were added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: known_then(value, then[name]) for name, value in now.items() if name in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(known_then, now, then))
    return now


@pytest.mark.parametrize(
    "version", sorted(p.name.removesuffix(".json.gz") for p in RELEASES.glob("*.json.gz"))
)
def test_a_released_store_opens_whole_and_outlives_its_sources(version):
    (path := Path(store_path())).parent.mkdir(parents=True)
    path.write_bytes(gzip.decompress((RELEASES / f"{version}.sqlite.gz").read_bytes()))
    expected = json.loads(gzip.decompress((RELEASES / f"{version}.json.gz").read_bytes()))
    with Store.open() as store:
        assert known_then(answers(store), expected) == expected
        sync(store)
        assert known_then(answers(store), expected) == expected
        assert_sound(store)
