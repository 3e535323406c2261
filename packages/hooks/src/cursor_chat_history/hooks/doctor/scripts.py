"""What is asked of every hook: that it can be run, that its program is there, and when it last fired."""

import os
import shutil
import time
from pathlib import Path

from cursor_chat_history.hooks.install.program import NAME, program_named_in
from cursor_chat_history.store.inbox import last_fired

RUN_SETUP = f"Run `{NAME} setup`."
NOT_SET_UP = "not set up"


def content(script: Path) -> bytes:
    return script.read_bytes() if script.is_file() else b""


def script_fault(path: Path, text: str) -> str | None:
    if not os.access(path, os.X_OK) and not (path.parent / "_").is_dir():
        return f"{path} is missing, or cannot be run"
    program = program_named_in(text)
    if not program:
        return f"{path} is the TypeScript program's"
    return program_fault(path, program)


def program_fault(named_in: Path, program: str | None) -> str | None:
    if not program:
        return f"{named_in} names no program that can be run"
    if not shutil.which(program):
        return f"{named_in} runs {program}, which is gone"
    return None


def fired(host_name: str) -> str:
    fired_at = last_fired().get(host_name)
    if fired_at is None:
        return "wired, and not fired yet"
    return f"wired, last fired {time.strftime('%Y-%m-%d %H:%M', time.localtime(fired_at))}"
