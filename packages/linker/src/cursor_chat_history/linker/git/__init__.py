"""Everything that runs git, or looks into a repository."""

from cursor_chat_history.linker.git.commands import GitError
from cursor_chat_history.linker.git.work_tree import WorkTree

__all__ = ["GitError", "WorkTree"]
