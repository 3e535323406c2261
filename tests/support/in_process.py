"""Lending the test's own process to the program, and taking it back as it was.

Most of a short command's time goes into starting Python and importing, which this saves.
"""

import atexit
import gc
import logging
import os
import signal
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, chdir, contextmanager
from functools import lru_cache
from subprocess import CompletedProcess

from cursor_chat_history.cli import main

_PRODUCT = main.__module__.partition(".")[0]
_CACHE = type(lru_cache(print))
# These are slow to fill, and hold what follows from the code alone. Every other cache is emptied.
_LASTING_CACHES = {"_engine", "_insert", "_update", "_parser", "_output_schemas", "_languages", "_decoder"}


def run_main(command, cwd, stdin):
    """Run the program's entry point, and give what `subprocess.run` would give."""
    with ExitStack() as stack:
        given, output, errors = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(3))
        given.write(stdin.encode())
        given.seek(0)
        with (
            as_new_process(command, cwd),
            _redirected("stdin", 0, given),
            _redirected("stdout", 1, output),
            _redirected("stderr", 2, errors),
        ):
            status = _exit_status()
        return CompletedProcess(command, status, _text_of(output), _text_of(errors))


@contextmanager
def as_new_process(command, cwd):
    """Start with nothing remembered, and undo afterwards whatever would have ended with a process."""
    assert threading.current_thread() is threading.main_thread(), "Use run_process in a thread."
    with ExitStack() as stack:
        stack.enter_context(chdir(cwd or os.getcwd()))
        stack.callback(_set_environment, dict(os.environ))
        stack.callback(setattr, sys, "argv", sys.argv)
        stack.callback(gc.set_threshold, *gc.get_threshold())
        stack.callback(atexit.unregister, gc.freeze)
        stack.callback(logging.root.setLevel, logging.root.level)
        stack.callback(setattr, logging.root, "handlers", list(logging.root.handlers))
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.getsignal(number))
        stack.callback(empty_caches)
        sys.argv = command
        empty_caches()
        _read_time_zone()
        yield


def empty_caches():
    """Make the product forget what it has seen, as it has in a new process."""
    for cache in _caches_among(len(sys.modules)):
        cache.cache_clear()


@lru_cache(maxsize=1)
def _caches_among(_module_count):
    modules = [module for name, module in list(sys.modules.items()) if name.startswith(_PRODUCT)]
    caches = {value for module in modules for value in vars(module).values() if type(value) is _CACHE}
    return [cache for cache in caches if cache.__name__ not in _LASTING_CACHES]


def _exit_status():
    try:
        main()
    except SystemExit as ending:
        return ending.code or 0
    return 0


@contextmanager
def _redirected(name, descriptor, file):
    """Put a file in the place of a standard stream, for Python and for the processes that it starts."""
    stream = getattr(sys, name)
    original = os.dup(descriptor)
    os.dup2(file.fileno(), descriptor)
    try:
        with open(descriptor, "w" if descriptor else "r", encoding="utf-8", closefd=False) as redirected:
            setattr(sys, name, redirected)
            yield
    finally:
        setattr(sys, name, stream)
        os.dup2(original, descriptor)
        os.close(original)


def _text_of(file):
    file.seek(0)
    return file.read().decode().replace("\r\n", "\n").replace("\r", "\n")


def _set_environment(variables):
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables.items() - os.environ.items())
    _read_time_zone()


def _read_time_zone():
    if hasattr(time, "tzset"):
        time.tzset()
