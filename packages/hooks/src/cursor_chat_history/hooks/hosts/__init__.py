"""The editors and agents that we work inside. Questions import this, so it must stay quick to import."""

from cursor_chat_history.hooks.hosts.declarations import CLAUDE_CODE, CURSOR
from cursor_chat_history.hooks.hosts.finding import present_hosts
from cursor_chat_history.hooks.hosts.host import Host
from cursor_chat_history.hooks.hosts.resuming import ResumeCommand, can_resume, resume_command

__all__ = ["CLAUDE_CODE", "CURSOR", "Host", "ResumeCommand", "can_resume", "present_hosts", "resume_command"]
