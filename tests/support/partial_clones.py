"""A partial clone with work of its own, on top of a history whose older files it lacks."""

from types import SimpleNamespace

from support.claude_chats import ClaudeChat, after
from support.code import rates
from support.repositories import Repo

FILTERS = ["blob:none", "tree:0"]


def partial_clone(origin, folder, kind):
    """In `tax.py`, lines 1 to 5 came with the clone, and a conversation wrote the rest."""
    for count in (3, 4, 5):
        tip = origin.commit(f"Keep {count} rates", {"tax.py": rates("old", count)}, at=after(days=count - 10))
    origin.git("config", "uploadpack.allowFilter", "true")
    origin.git("clone", "-q", f"--filter={kind}", origin.path.as_uri(), folder)
    clone = Repo(folder.resolve())
    chat = ClaudeChat(clone.path).prompt("Add VAT, because the law wants it").edit("tax.py", "", rates("vat"))
    commit = clone.commit("Add VAT", {"tax.py": rates("old", 5) + rates("vat")}, at=after(hours=1))
    return SimpleNamespace(repo=clone, chat=chat, commit=commit, cloned_at=tip)


def objects_of(repo):
    return sorted((repo.path / ".git/objects").rglob("*"))
