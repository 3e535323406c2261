"""Whether the agents' reads reach our hook, and how often it has had something to say."""

import time
from collections.abc import Iterable
from contextlib import suppress

from cursor_chat_history.hooks.capture.hook import READS
from cursor_chat_history.hooks.doctor.findings import Finding
from cursor_chat_history.hooks.doctor.scripts import content
from cursor_chat_history.hooks.hosts.host import Hooks, Host, Plugin
from cursor_chat_history.hooks.install.agent_hooks import hooks_reads
from cursor_chat_history.hooks.install.changes import Plan
from cursor_chat_history.hooks.install.opencode_plugin import AFTER_READ
from cursor_chat_history.hooks.install.program import NAME
from cursor_chat_history.hooks.install.settings_file import UnsafeToEditError, read_settings
from cursor_chat_history.hooks.recall import spoken_so_far
from cursor_chat_history.store.text import counted

_ENABLE = f"Run `{NAME} recall enable`."


def check_recall(hosts: Iterable[Host], git_dir: str, *, is_on: bool) -> Finding:
    if not is_on:
        return Finding("Recall", "absent", "off in this repository", remedy=_ENABLE)
    spoken = spoken_so_far(git_dir)
    summary = "on, and has not spoken yet"
    if spoken.notes:
        last = time.strftime("%Y-%m-%d %H:%M", time.localtime(spoken.last_at))
        often = f"{counted(spoken.notes, 'time')} in {counted(spoken.conversations, 'conversation')}"
        summary = f"on, and spoke {often}: {counted(spoken.size, 'byte')}, last at {last}"
    deaf = [
        f"{host.label}'s reads are not hooked"
        for host in hosts
        if host.name in READS and not _is_hooked(host)
    ]
    if deaf:
        return Finding("Recall", "warning", summary, deaf, _ENABLE)
    return Finding("Recall", "ok", summary)


def _is_hooked(host: Host) -> bool:
    if isinstance(host.hooks, Plugin):
        return AFTER_READ.encode() in content(host.file(host.hooks.file))
    if isinstance(host.hooks, Hooks):
        with suppress(UnsafeToEditError):  # the finding on its hooks says why
            return hooks_reads(read_settings(Plan(), host, host.file(host.hooks.file)), host, host.hooks)
    return False
