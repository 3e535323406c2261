"""The export in Cursor's Agent Trace format, which tells who wrote which lines of each commit."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from urllib.parse import quote
from uuid import NAMESPACE_URL, uuid5

from cursor_chat_history.linker.git.commands import Git, GitError
from cursor_chat_history.linker.git.diff import AddedLines, added_lines
from cursor_chat_history.linker.git.log import existing_commits
from cursor_chat_history.linker.stored_repositories import find_commit, followed_repositories
from cursor_chat_history.linker.tracing.line_writers import consecutive, written_in
from cursor_chat_history.store import (
    Store,
)
from cursor_chat_history.store.dates import from_ms
from cursor_chat_history.store.read.links import repository_links
from cursor_chat_history.store.read.messages import outline_conversation

_AGENT_TRACE_VERSION = "0.1.0"
_TOOL_NAME = "cursor-chat-history-mcp"


def trace_records(store: Store, conversation_ids: Collection[str]) -> Iterator[str]:
    """Give Cursor's Agent Trace records as JSON Lines, oldest first.

    There is one for each linked commit, with the lines that each conversation wrote. A commit that two
    clones hold comes once.
    """
    conversations = {
        about.conversation_id: about
        for about in (outline_conversation(store, name) for name in conversation_ids)
    }
    models = {name: about.model for name, about in conversations.items()}
    pending = {commit_hash for about in conversations.values() for commit_hash in about.commits}
    tool = {"name": _TOOL_NAME, "version": _tool_version()}
    for repository in followed_repositories(store):
        git = Git.of(repository)
        linked = dict.fromkeys(link.commit_hash for link in repository_links(store, repository.key))
        here: set[str] = set()
        with suppress(GitError):  # the clone may be gone
            here = existing_commits(git, pending.intersection(linked))
        pending -= here
        for commit_hash, added in added_lines(git, [name for name in linked if name in here]):
            files = list(_trace_files(store, commit_hash, added, models))
            if not files:
                continue
            made_at = from_ms(find_commit(store, commit_hash).committed_at)
            record = {
                "version": _AGENT_TRACE_VERSION,
                "id": str(uuid5(NAMESPACE_URL, json.dumps([commit_hash, files]))),
                "timestamp": f"{made_at:%Y-%m-%dT%H:%M:%SZ}",
                "vcs": {"type": "git", "revision": commit_hash},
                "tool": tool,
                "files": files,
            }
            yield json.dumps(record) + "\n"


def _trace_files(
    store: Store, commit_hash: str, added: AddedLines, models: dict[str, str | None]
) -> Iterator[object]:
    for path, lines in added.items():
        numbers: dict[str, list[int]] = defaultdict(list)
        for written in written_in(store, commit_hash, path, lines):
            if written.edit.conversation_id in models:
                numbers[written.edit.conversation_id] += written.numbers
        if numbers:
            conversations = [_trace_conversation(name, models[name], own) for name, own in numbers.items()]
            yield {"path": path, "conversations": conversations}


def _trace_conversation(conversation_id: str, model: str | None, numbers: list[int]) -> object:
    contributor = {"type": "ai"}
    model_id = _trace_model_id(model or "")
    if model_id:
        contributor["model_id"] = model_id
    return {
        "url": f"urn:{_TOOL_NAME}:{quote(conversation_id, safe=':')}",
        "contributor": contributor,
        "ranges": [{"start_line": run[0], "end_line": run[-1]} for run in consecutive(sorted(numbers))],
    }


def _trace_model_id(model: str) -> str | None:
    """Write a model as the `provider/model` that the format wants. A name such as `auto` gives None."""
    providers = {"claude": "anthropic", "gpt": "openai", "gemini": "google"}
    provider = providers.get(model.partition("-")[0])
    name = f"{provider}/{model}" if provider else model
    return name if "/" in name and len(name) <= 250 else None


def _tool_version() -> str:
    """Give the program's version, or this package's where it is installed alone."""
    try:
        return version(_TOOL_NAME)
    except PackageNotFoundError:
        return version("cursor-chat-history-linker")
