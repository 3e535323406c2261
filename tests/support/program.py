"""The installed program, run as a user or an MCP client would run it.

`run` and `call_tools` use the test's own process. Where the process is the point, use `run_process` and
`call_tools_over_stdio`. A `resume` that starts its agent needs `run_process`, since it replaces the process.
"""

import asyncio
import json
import os
import shutil
import subprocess
import sysconfig
from importlib.metadata import version

from support.in_process import as_new_process, run_main

NAME = "cursor-chat-history-mcp"
PROGRAM = shutil.which(NAME, path=sysconfig.get_path("scripts"))


def run(*arguments, cwd=None, stdin="", check=True):
    """Run a command in this process."""
    done = run_main([PROGRAM, *map(str, arguments)], cwd, stdin)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def run_process(*arguments, cwd=None, stdin="", check=True):
    """Run a command in a process of its own."""
    done = subprocess.run(
        [PROGRAM, *map(str, arguments)], cwd=cwd, input=stdin, capture_output=True, encoding="utf-8"
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def run_json(*arguments, cwd=None):
    return json.loads(run(*arguments, "--json", cwd=cwd).stdout)


def call_tools(*calls, cwd=None):
    """Make each (tool, arguments) call to a new server in this process, and return the structured replies.

    A function among the calls is run at that point.
    """
    from cursor_chat_history.cli.startup import BACKGROUND_SYNC
    from cursor_chat_history.cli.wiring import users_history
    from cursor_chat_history.mcp_server.server import build_server

    with as_new_process([PROGRAM], cwd), users_history() as history:
        return _replies(build_server(history, version(NAME), BACKGROUND_SYNC), calls)


def call_tools_over_stdio(*calls, cwd=None):
    """Do what `call_tools` does, with the server in a process of its own."""
    from mcp import StdioServerParameters

    return _replies(StdioServerParameters(command=PROGRAM, env=dict(os.environ), cwd=cwd), calls)


def _replies(server, calls):
    from mcp import Client

    async def session():
        async with Client(server) as client:
            results = []
            for call in calls:
                if callable(call):
                    call()
                else:
                    results.append(await client.call_tool(*call))
            return results

    results = asyncio.run(session())
    assert not [result.content for result in results if result.is_error]
    return [result.structured_content for result in results]
