"""The installed program, run as a user or an MCP client would run it."""

import asyncio
import json
import os
import shutil
import subprocess
import sysconfig

PROGRAM = shutil.which("cursor-chat-history-mcp", path=sysconfig.get_path("scripts"))


def run(*arguments, cwd=None, stdin="", check=True):
    done = subprocess.run(
        [PROGRAM, *map(str, arguments)], cwd=cwd, input=stdin, capture_output=True, encoding="utf-8"
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def run_json(*arguments, cwd=None):
    return json.loads(run(*arguments, "--json", cwd=cwd).stdout)


def call_tools(*calls, cwd=None):
    """Start the server, make each (tool, arguments) call over stdio and return the structured replies.

    A function among the calls is run at that point.
    """
    from mcp import Client, StdioServerParameters

    async def session():
        async with Client(StdioServerParameters(command=PROGRAM, env=dict(os.environ), cwd=cwd)) as client:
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
