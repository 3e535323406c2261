"""Timing calls and whole processes."""

from __future__ import annotations

import os
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from mcp_client import scratch_env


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
    """Wall time and peak memory of one run, on Linux."""
    start, nothing = time.perf_counter(), subprocess.DEVNULL
    process = subprocess.Popen(
        command, env=scratch_env(home), cwd=cwd or home, stdout=nothing, stderr=nothing
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def megabytes_in(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def report(what: str, value: float, unit: str, beside: str = "") -> None:
    print(f"| {what} | {value:,.1f} {unit} | {beside} |", flush=True)
