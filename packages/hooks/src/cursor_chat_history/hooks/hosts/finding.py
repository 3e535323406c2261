"""Which hosts are on this machine, and in which folders."""

from collections.abc import Collection

from cursor_chat_history.hooks.hosts.declarations import HOSTS
from cursor_chat_history.hooks.hosts.host import Host
from cursor_chat_history.store.disk import folders_named_by


def present_hosts(agents_with_history: Collection[str]) -> list[Host]:
    """List those that are installed, each in the folder that it would use if this shell started it."""
    hosts = [host.in_this_shell() for host in HOSTS]
    return [host for host in hosts if _is_present(host, agents_with_history)]


def accounts_of(host: Host) -> list[Host]:
    """List the host in every folder that it is known to have used, this shell's first."""
    remembered = folders_named_by(host.folder_variable) if host.folder_variable else []
    accounts = [host.in_this_shell(), host.moved(None), *map(host.moved, remembered)]
    return list({account.key: account for account in accounts}.values())


def hosts_with_keys(keys: Collection[str]) -> list[Host]:
    found = []
    for host in HOSTS:
        for key in sorted(keys):
            name, _, moved_to = key.partition(":")
            if name == host.name:
                found.append(host.moved(moved_to))
    return found


def _is_present(host: Host, agents_with_history: Collection[str]) -> bool:
    if host.keeps_history_elsewhere and host.name in agents_with_history:
        return True
    if host.server and host.servers_file(host.server).exists():
        return True
    return host.folder.exists()
