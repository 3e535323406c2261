"""Whether each hook and server is wired, and what they have logged."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from cursor_chat_history.hooks.doctor.agents import check_host
from cursor_chat_history.hooks.doctor.findings import Finding
from cursor_chat_history.hooks.doctor.git import check_git_hooks
from cursor_chat_history.hooks.hosts.finding import hosts_with_keys
from cursor_chat_history.hooks.hosts.host import Host
from cursor_chat_history.hooks.install.checkout import Checkout
from cursor_chat_history.hooks.install.manifest import Manifest
from cursor_chat_history.hooks.install.program import FAILURE_LOG
from cursor_chat_history.store.disk import home_folder, log_path

_LOG_LINES = 3


def check_hooks(hosts: Iterable[Host], current: Checkout | None) -> Iterator[Finding]:
    """Check these hosts, and the other accounts that were set up."""
    manifest = Manifest.load()
    set_up = [host for host in hosts_with_keys(manifest.hosts) if host.folder.exists()]
    set_up_folders = {host.folder for host in set_up}
    for folder, host in {host.folder: host for host in (*set_up, *hosts)}.items():
        yield from check_host(host, was_installed=folder in set_up_folders)
    if current:
        yield from check_git_hooks(current, was_installed=current.top in manifest.repositories)
    logs = [log for log in (Path(log_path()), Path(home_folder(), FAILURE_LOG)) if log.is_file()]
    lines = [line for log in logs for line in log.read_text("utf-8", "replace").splitlines()[-_LOG_LINES:]]
    if lines:
        summary = f"faults in {', '.join(map(str, logs))}"
        yield Finding("Log", "warning", summary, lines, "Delete it once they are mended.")
