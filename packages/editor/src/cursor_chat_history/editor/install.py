"""Packing the extension as a `.vsix`, and putting it into editors with their own commands."""

import json
import shutil
import subprocess
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from importlib.resources import files
from io import BytesIO
from pathlib import Path

import msgspec

from cursor_chat_history.store import HistoryError
from cursor_chat_history.store.paths import OWNER_ONLY, home_folder, replace_file
from cursor_chat_history.store.words import shortened

EXTENSION_ID = "cursor-chat-history.why"
EDITOR_COMMANDS = ("cursor", "code", "code-insiders", "codium", "code-server")

_TRIES = 3  # editors' commands fail at random
_TIMEOUT_SECONDS = 90

_CONTENT_TYPES = """<?xml version="1.0" encoding="utf-8"?>
<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
  <Default Extension=".js" ContentType="application/javascript"/>
  <Default Extension=".json" ContentType="application/json"/>
  <Default Extension=".vsixmanifest" ContentType="text/xml"/>
</Types>
"""
_VSIX_MANIFEST = """<?xml version="1.0" encoding="utf-8"?>
<PackageManifest Version="2.0.0" xmlns="http://schemas.microsoft.com/developer/vsx-schema/2011">
  <Metadata>
    <Identity Language="en-US" Id="{name}" Version="{version}" Publisher="{publisher}"/>
    <DisplayName>{displayName}</DisplayName>
    <Description xml:space="preserve">{description}</Description>
  </Metadata>
  <Installation><InstallationTarget Id="Microsoft.VisualStudio.Code"/></Installation>
  <Dependencies/>
  <Assets>
    <Asset Type="Microsoft.VisualStudio.Code.Manifest" Path="extension/package.json" Addressable="true"/>
  </Assets>
</PackageManifest>
"""


class EditorError(HistoryError):
    """An editor's command failed."""


def editors_on_path() -> list[str]:
    """Give the whole paths of the editors' commands that this shell has."""
    return list(filter(None, map(shutil.which, EDITOR_COMMANDS)))


def editors_with_extension() -> list[str]:
    """Give the commands with which we have installed the extension. No other editor is ever started."""
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(_record().read_bytes(), type=list[str])
    return []


def vsix_path() -> Path:
    return Path(home_folder(), "chat-history.vsix")


def own_version() -> str:
    return str(_manifest()["version"])


def pack(program: str, variables: Mapping[str, str]) -> Path:
    """Write the `.vsix`. It names the program and the variables that it needs, as an editor may lack both."""
    content = BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", _CONTENT_TYPES)
        archive.writestr("extension.vsixmanifest", _VSIX_MANIFEST.format(**_manifest()))
        for source in files(__package__).joinpath("extension").iterdir():
            archive.writestr(f"extension/{source.name}", source.read_bytes())
        archive.writestr(
            "extension/program.json", json.dumps({"path": program, "variables": dict(variables)})
        )
    vsix_path().parent.mkdir(0o700, parents=True, exist_ok=True)
    replace_file(vsix_path(), content.getvalue(), OWNER_ONLY)
    return vsix_path()


def install(command: str, vsix: Path) -> None:
    """Install a packed extension into one editor, in place of any version that it has."""
    _run(command, "--install-extension", str(vsix), "--force")
    if installed_version(command) is None:
        raise EditorError(f"`{command}` ended without an error, but does not list the extension.")
    _save_record([*editors_with_extension(), command])


def uninstall(command: str) -> bool:
    """Take the extension out of one editor. False if its command is gone: it is only struck off."""
    is_there = shutil.which(command) is not None
    if is_there and installed_version(command):
        _run(command, "--uninstall-extension", EXTENSION_ID)
    _save_record([other for other in editors_with_extension() if other != command])
    return is_there


def installed_version(command: str) -> str | None:
    """Ask an editor which version of the extension it has."""
    for line in _run(command, "--list-extensions", "--show-versions").splitlines():
        name, _, version = line.strip().partition("@")
        if name.lower() == EXTENSION_ID:
            return version
    return None


def _run(command: str, *arguments: str) -> str:
    cause = ""
    for _ in range(_TRIES):
        try:
            done = subprocess.run(
                [command, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_TIMEOUT_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise EditorError(f"`{command}` could not be run: {error}") from error
        if done.returncode == 0:
            return done.stdout
        cause = shortened(done.stderr or done.stdout, 300) or f"status {done.returncode}"
    raise EditorError(f"`{command} {arguments[0]}` failed: {cause}")


def _manifest() -> dict[str, object]:
    return dict(json.loads(files(__package__).joinpath("extension", "package.json").read_bytes()))


def _record() -> Path:
    return Path(home_folder(), "editors.json")


def _save_record(commands: list[str]) -> None:
    if commands:
        replace_file(_record(), json.dumps(list(dict.fromkeys(commands))).encode(), OWNER_ONLY)
    else:
        _record().unlink(missing_ok=True)
