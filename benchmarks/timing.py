"""Timing calls and whole processes."""

from __future__ import annotations

import os
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from mcp_client import scratch_env

STORE = ".local/share/CursorChatHistory/links.sqlite"
"""Within a home folder."""


def median_ms(
    action: Callable[[], object], runs: int = 21, prepare: Callable[[], object] = lambda: None
) -> float:
    times = []
    for _ in range(runs):
        prepare()
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000


def run(home: Path, *command: str | Path, cwd: Path | None = None, stdin: bytes = b"") -> bytes:
    return subprocess.run(
        command, env=scratch_env(home), cwd=cwd or home, input=stdin, capture_output=True, check=True
    ).stdout


def seconds_and_mb(home: Path, *command: str, cwd: Path | None = None) -> tuple[float, float]:
    """Wall time of one run, and the most memory that it and its children held at once, on Linux."""
    start, nothing = time.perf_counter(), subprocess.DEVNULL
    process = subprocess.Popen(
        command, env=scratch_env(home), cwd=cwd or home, stdout=nothing, stderr=nothing
    )
    peak_kb = 0
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        peak_kb = max(peak_kb, _resident_kb(process.pid))
        time.sleep(0.02)
    _, status, usage = ended
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, max(peak_kb, usage.ru_maxrss) / 1024


def _resident_kb(pid: int, parents_command: bytes = b"") -> int:
    """Of a process and its descendants. Pages that they share are counted in each."""
    try:
        command = Path(f"/proc/{pid}/cmdline").read_bytes()
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    if command == parents_command:  # it is only being started, in its parent's memory
        return 0
    own = pages * os.sysconf("SC_PAGE_SIZE") // 1024
    return own + sum(_resident_kb(int(child), command) for child in children)


def megabytes_in(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def bring_into_memory(folder: Path) -> None:
    """Or a small history would be timed from the system's cache, and a large one from the disk."""
    os.sync()
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            while file.read(2**24):
                pass


def report(what: str, value: float, unit: str, beside: str = "") -> None:
    print(f"| {what} | {value:,.1f} {unit} | {beside} |", flush=True)
