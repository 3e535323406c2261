"""The command with which a conversation's own agent takes it up again."""

import glob
import os
import re
import shlex
from dataclasses import dataclass

from cursor_chat_history.hooks.hosts.declarations import HOSTS
from cursor_chat_history.hooks.hosts.finding import accounts_of
from cursor_chat_history.hooks.hosts.host import Host, Resume
from cursor_chat_history.hooks.hosts.windows_words import powershell_string
from cursor_chat_history.store import InvalidInputError

# An id comes from a file that anyone may have written. One of this shape cannot be taken for an option or a
# pattern, and means nothing to the batch files that start npm's programs on Windows.
_PLAIN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]*")


@dataclass(frozen=True)
class ResumeCommand:
    words: list[str]
    variables: dict[str, str]
    """Those that choose the account which holds the conversation. An empty one must be unset."""

    def as_typed(self, folder: str | None, *, for_powershell: bool = os.name == "nt") -> str:
        """Write it as a line to paste into a shell."""
        if for_powershell:
            return self._for_powershell(folder)
        words = self.words
        for name, value in self.variables.items():
            setting = [f"{name}={value}"] if value else ["-u", name]
            words = ["env", *setting, *words]
        if folder:
            return f"cd {shlex.quote(folder)} && {shlex.join(words)}"
        return shlex.join(words)

    def _for_powershell(self, folder: str | None) -> str:
        steps = [f"$env:{name} = {powershell_string(value)}" for name, value in self.variables.items()]
        if folder:
            steps.insert(0, f"Set-Location -ErrorAction Stop -LiteralPath {powershell_string(folder)}")
        return "; ".join([*steps, " ".join(self.words)])


def can_resume(agent: str, conversation_id: str) -> bool:
    """Tell whether the agent has a command that takes up this conversation."""
    try:
        _resumable(agent, conversation_id)
    except InvalidInputError:
        return False
    return True


def resume_command(agent: str, conversation_id: str) -> ResumeCommand:
    """Raises `InvalidInputError`, with the cause, if there is none."""
    host, resume, own_id = _resumable(agent, conversation_id)
    words = [word.format(id=own_id) for word in resume.command]
    account = _account_holding(host, resume, own_id)
    if account and host.folder_variable and account.folder != host.in_this_shell().folder:
        return ResumeCommand(words, {host.folder_variable: account.moved_to or ""})
    return ResumeCommand(words, {})


def _resumable(agent: str, conversation_id: str) -> tuple[Host, Resume, str]:
    host = next((host for host in HOSTS if host.name == agent), None)
    if host is None or host.resume is None:
        raise InvalidInputError(f"We know no command that resumes a conversation of {agent}.")
    own_id = conversation_id.removeprefix(f"{agent}:")
    if not _PLAIN_ID.fullmatch(own_id):
        raise InvalidInputError(f"{own_id!r} is not an id that can safely be given to {host.label}.")
    if host.resume.shares_name_with_editor and not _account_holding(host, host.resume, own_id):
        raise InvalidInputError(
            f"`{host.resume.command[0]}` does not have this conversation. "
            "If it was held in an editor, open it from the list of chats there."
        )
    return host, host.resume, own_id


def _account_holding(host: Host, resume: Resume, own_id: str) -> Host | None:
    patterns = [os.path.expanduser(pattern.format(id=own_id)) for pattern in resume.files]
    for account in accounts_of(host):
        if any(glob.glob(pattern, root_dir=account.folder) for pattern in patterns):
            return account
    return None
