"""An installer that a test can hold back, to be run in a process of its own."""

import sys

from filelock import FileLock

from cursor_chat_history.cli import main
from cursor_chat_history.hooks.install.plan import Plan
from support.program import PROGRAM


def run_in_steps(arguments, line):
    """Run a command that says on `line` where it has got to, and applies no plan until it hears back."""

    def acquire_aloud(lock, *arguments, acquire=FileLock.acquire, **options):
        if lock.lock_file.endswith("install.lock"):
            line.send("at the lock")
        return acquire(lock, *arguments, **options)

    def apply_when_told(plan, apply=Plan.apply):
        line.send("planned")
        line.poll(None)  # the word is left unread, so it lets later plans through too
        apply(plan)

    FileLock.acquire = acquire_aloud
    Plan.apply = apply_when_told
    sys.argv = [PROGRAM, *arguments]
    main()
