"""Where editors built on VS Code keep their state. Used before every question, so it imports no parser."""

import glob
import os
import sys

VS_CODE = ("Code", "Code - Insiders", "VSCodium")

_SERVERS = {
    "Code": ".vscode-server",
    "Code - Insiders": ".vscode-server-insiders",
    "VSCodium": ".vscodium-server",
    "Cursor": ".cursor-server",
    "Windsurf": ".windsurf-server",
}


def user_folders(*editors: str) -> list[str]:
    """The `User` folder of each editor, whether or not it is installed."""
    return [os.path.join(root, editor, "User") for root in _configuration_roots() for editor in editors]


def remote_user_folders(*editors: str) -> list[str]:
    """The `User` folder of each editor's server. Extensions run there under SSH, WSL and dev containers."""
    home = os.path.expanduser("~")
    return [os.path.join(home, _SERVERS[editor], "data", "User") for editor in editors if editor in _SERVERS]


def _configuration_roots() -> list[str]:
    home = os.path.expanduser("~")
    if sys.platform == "win32":
        roots = [os.environ.get("APPDATA") or os.path.join(home, "AppData", "Roaming")]
    elif sys.platform == "darwin":
        roots = [os.path.join(home, "Library", "Application Support")]
    else:
        roots = [os.environ.get("XDG_CONFIG_HOME") or os.path.join(home, ".config")]
        if os.environ.get("WSL_DISTRO_NAME"):  # the window, and so its state, is on the Windows side
            profiles = [os.path.join(user, "AppData", "Roaming") for user in glob.glob("/mnt/c/Users/*")]
            roots += [profile for profile in profiles if os.access(profile, os.W_OK)]
    return roots
