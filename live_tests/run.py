"""Install the newest coding agents from npm, and test our program inside each. Other options go to pytest.

It needs Linux, Node.js 22 or later, `unshare` and `ip`. Only the installing uses the network.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from rig.agents import AGENTS
from rig.isolation import PYTEST, run_isolated
from rig.machine import AGENTS_VARIABLE


def install(folder: Path, scratch_home: str) -> None:
    packages = [f"{agent.package}@latest" for agent in AGENTS]
    # Their installing scripts get a home of their own, and npm keeps the user's settings.
    variables = {"npm_config_userconfig": os.path.expanduser("~/.npmrc"), **os.environ, "HOME": scratch_home}
    command = ["npm", "install", "--no-audit", "--no-fund", "--prefix", str(folder), *packages]
    subprocess.run(command, env=variables, check=True)
    for agent in AGENTS:
        package = json.loads((folder / "node_modules" / agent.package / "package.json").read_text())
        print(agent.label, package["version"], flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--agents", type=Path, help="a folder in which to keep the agents for the next run")
    options, for_pytest = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.agents or Path(scratch, "agents")).absolute()
        install(folder, scratch)
        tests = ["live_tests", "--ignore=live_tests/editors", *for_pytest]
        return run_isolated([*PYTEST, *tests], scratch, {AGENTS_VARIABLE: str(folder)})


if __name__ == "__main__":
    sys.exit(main())
