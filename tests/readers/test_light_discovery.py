"""Finding histories comes before every question, so it loads no parser."""

import subprocess
import sys

from cursor_chat_history.readers import READERS
from support.agent_histories import WRITERS

LIST_FILES = """
import sys
from cursor_chat_history.readers import READERS, Report
from cursor_chat_history.readers.formats.files import children, existing, fingerprint

for reader in READERS:
    assert reader.locations() and list(reader.files(Report()))
print(*sys.modules)
"""


def test_listing_files_imports_no_parser(home):
    for reader in READERS:
        WRITERS[reader.name](home / "shop", reader.name)
    listing = subprocess.run([sys.executable, "-c", LIST_FILES], capture_output=True, text=True, check=True)
    parsers = {"msgspec", "json5", "zstandard", "cursor_chat_history.readers.messages"}
    assert parsers.intersection(listing.stdout.split()) == set()
