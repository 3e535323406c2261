"""The commands that take a conversation up again, in its own agent or in another."""

import os
import re
import shlex
import shutil
from dataclasses import dataclass
from urllib.parse import quote

from cursor_chat_history.hooks.agents import AGENTS, Resume, account_holding, resumable
from cursor_chat_history.hooks.windows import powershell_string
from cursor_chat_history.store import InvalidInputError


@dataclass(frozen=True)
class ResumeCommand:
    """The command with which a conversation's own agent takes it up again."""

    words: list[str]
    variables: dict[str, str]
    """The variables that choose the account which holds the conversation. An empty one must be unset."""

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
        words = (word if re.fullmatch(r"[\w.=-]+", word) else powershell_string(word) for word in self.words)
        return "; ".join([*steps, " ".join(words)])


def resume_command(agent_name: str, conversation_id: str) -> ResumeCommand:
    """Give the command that resumes a conversation, or raise `InvalidInputError` with why there is none."""
    agent, resume, own_id = resumable(agent_name, conversation_id)
    words = [_program_of(resume), *(word.format(id=own_id) for word in resume.command[1:])]
    account = account_holding(agent, resume, own_id)
    if account and agent.folder_variable and account.folder != agent.in_this_shell().folder:
        return ResumeCommand(words, {agent.folder_variable: account.moved_to or ""})
    return ResumeCommand(words, {})


def start_command(agent_name: str, prompt: str) -> ResumeCommand:
    """Give the command that starts a new conversation with a prompt. The first word of a name will do."""
    known = {agent.name: agent.resume for agent in AGENTS if agent.resume}
    for name, resume in known.items():
        if agent_name.lower() in (name, name.partition("-")[0], resume.command[0]):
            return ResumeCommand([_program_of(resume), *resume.prompt_options, prompt], {})
    raise InvalidInputError(
        f"We know no command that starts {agent_name[:40]!r}. Use one of: {', '.join(sorted(known))}."
    )


def cursor_link(conversation_id: str) -> str:
    """Give the link that opens a chat of Cursor's editor. Cursor does not document it."""
    return f"cursor://anysphere.cursor-deeplink/agent?id={quote(conversation_id, safe='')}"


def _program_of(resume: Resume) -> str:
    usual = resume.command[0]
    is_only_other = resume.other_name and not shutil.which(usual) and shutil.which(resume.other_name)
    return resume.other_name if resume.other_name and is_only_other else usual
