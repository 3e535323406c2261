"""Processes that are forked from one which has done the program's imports, and so start at once."""

import multiprocessing
import os
import subprocess
import sys
import time
from multiprocessing.connection import Connection
from pathlib import Path
from unittest.mock import patch

from cursor_chat_history.cli import main
from support.program import PROGRAM

CAN_FORK = os.name == "posix"
PROCESSES = multiprocessing.get_context("forkserver" if CAN_FORK else "spawn")
# The test that first needs a fork may have changed PATH.
_FOR_THE_PARENT = {"PATH": os.environ["PATH"], "PYTHONPATH": str(Path(__file__).parents[1])}


def fork(function, *arguments, cwd=None):
    """Start a process that calls a function, with this one's environment."""
    if CAN_FORK:
        from multiprocessing import forkserver

        forkserver.set_forkserver_preload(["support.warming_up"])
        with patch.dict(os.environ, _FOR_THE_PARENT):
            forkserver.ensure_running()
    process = PROCESSES.Process(target=_call, args=(dict(os.environ), cwd, function, arguments))
    process.start()
    return process


def start_program(*arguments, cwd=None, stdout=subprocess.PIPE):
    """Start a command, as a fork where there are forks. `stdout` is a new pipe or a file descriptor."""
    start = _ForkedProgram if CAN_FORK else start_executable
    return start(*arguments, cwd=cwd, stdout=stdout)


def start_executable(*arguments, cwd=None, stdout=subprocess.PIPE):
    """Do what `start_program` does, from the installed file."""
    return subprocess.Popen([PROGRAM, *map(str, arguments)], cwd=cwd, stdout=stdout, encoding="utf-8")


class _ForkedProgram:
    """As much of `subprocess.Popen` as the tests use."""

    def __init__(self, *arguments, cwd, stdout):
        if stdout == subprocess.PIPE:
            ours, theirs = os.pipe()
            self.stdout = os.fdopen(ours, encoding="utf-8")
        else:
            theirs = os.dup(stdout)
        with Connection(theirs) as output:  # a connection's descriptor can be sent to another process
            self._process = fork(_run_program, list(map(str, arguments)), output, cwd=cwd)
        self.terminate = self._process.terminate
        self.kill = self._process.kill

    def wait(self):
        self._process.join()
        return self._process.exitcode


def _call(environment, cwd, function, arguments):
    os.environ.clear()
    os.environ.update(environment)
    if CAN_FORK:
        time.tzset()
    os.chdir(cwd or os.curdir)
    function(*arguments)


def _run_program(arguments, output):
    os.dup2(output.fileno(), 1)
    sys.stdout = os.fdopen(1, "w", closefd=False)
    sys.argv = [PROGRAM, *arguments]
    main()
