"""How long the language server takes over a hover, and how much memory it holds.

    python benchmarks/hovers.py CLONE

CLONE is as for `pages.py`. Files and lines are picked at random. Each file is opened, and asked about half
a second later, as a reader would. No line is asked about twice. Memory is the peak, and is read on Linux.
"""

from __future__ import annotations

import asyncio
import random
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

from link_corpus import Corpus, build, git
from lsprotocol import types
from mcp_client import scratch_env
from pages import PROGRAM
from pygls.lsp.client import LanguageClient
from timing import report, run

FILES = 60
LINES_IN_A_FILE = 10
SECONDS_TO_READ = 0.5


async def time_hovers(corpus: Corpus) -> None:
    client = LanguageClient("benchmark", "1")
    started = time.perf_counter()
    await client.start_io(PROGRAM, "lsp", env=scratch_env(corpus.home), cwd=corpus.repo)
    await client.initialize_async(types.InitializeParams(types.ClientCapabilities()))
    client.initialized(types.InitializedParams())
    report("Starting", 1000 * (time.perf_counter() - started), "ms")

    chance = random.Random(1)
    times: dict[bool, list[float]] = {True: [], False: []}
    for path in chance.sample(git(corpus.repo, "ls-files", "*.go").split(), FILES):
        file = corpus.repo / path
        text = file.read_text()
        client.text_document_did_open(
            types.DidOpenTextDocumentParams(types.TextDocumentItem(file.as_uri(), "go", 0, text))
        )
        await asyncio.sleep(SECONDS_TO_READ)
        length = text.count("\n")
        for line in chance.sample(range(length), min(length, LINES_IN_A_FILE)):
            question = types.HoverParams(types.TextDocumentIdentifier(file.as_uri()), types.Position(line, 0))
            started = time.perf_counter()
            hover = await client.text_document_hover_async(question)
            times[hover is not None].append(1000 * (time.perf_counter() - started))
    for what, own in (("A hover", times[True] + times[False]), ("  with a reason", times[True])):
        nearly_slowest = sorted(own)[len(own) * 95 // 100]
        beside = f"{len(own)} lines; 95th percentile {nearly_slowest:.0f} ms; slowest {max(own):.0f} ms"
        report(what, statistics.median(own), "ms", beside)

    assert client._server
    peak = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{client._server.pid}/status").read_text())[0]
    report("Memory", int(peak) * 1024 / 10**6, "MB")
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()  # type: ignore[no-untyped-call]


def main(source: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        corpus = build(source, Path(scratch).resolve() / "corpus")
        run(corpus.home, PROGRAM, "sync", cwd=corpus.repo)
        asyncio.run(time_hovers(corpus))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
