"""A file as it was: the way back to it, and the reasons for its lines."""

from cursor_chat_history.linker.git.blame import Place
from cursor_chat_history.linker.git.commit_log import describe, existing_commits
from cursor_chat_history.linker.git.hunks import replacing_hunks
from cursor_chat_history.linker.questions.commits import described_commits
from cursor_chat_history.linker.questions.line_origins import line_origins
from cursor_chat_history.linker.viewing.listings import ShownFile
from cursor_chat_history.linker.viewing.origins import origins_of
from cursor_chat_history.linker.viewing.projects import Project
from cursor_chat_history.store import Store
from cursor_chat_history.store.answers import FileContext, FileConversation
from cursor_chat_history.store.links import Involvement, file_conversation
from cursor_chat_history.store.sharing import shared_row
from cursor_chat_history.store.text import storable


def explain_older_lines(store: Store, file: ShownFile, texts: list[str], start: int, end: int) -> FileContext:
    """Answer as `why` does for lines on disk."""
    origins = origins_of(store, file, texts, start, end)
    explained = line_origins(store, origins, texts)
    named = [name for origin in explained for name in (origin.commit_hash, *(origin.carried_by or ()))]
    commits = described_commits(store, file.project.checkout, list(dict.fromkeys(filter(None, named))))
    ids = [origin.conversation_id for origin in explained if origin.conversation_id and not origin.shared_by]
    ids += [name for commit in commits.values() for name in commit.conversation_ids]
    conversations = [file_conversation(store, Involvement(name)) for name in dict.fromkeys(ids)]
    shared = {origin.shared.conversation_id: origin.shared for origin in origins.values() if origin.shared}
    for part in shared.values():
        conversations.append(
            FileConversation(conversation=shared_row([part]), relevance="direct", edited=True)
        )
    return FileContext(
        file_path=file.path,
        lines=explained,
        conversations=conversations,
        commits=list(commits.values()),
        total_conversations=len(conversations),
    )


def place_before(project: Project, place: Place) -> Place | None:
    """Find where a line went in, in the version before its commit. None if the commit added the file."""
    (commit,) = describe(project.git, [place.commit_hash])
    changed = next((file for file in commit.files if file.path == place.path), None)
    if not commit.parents or (changed and changed.status == "A"):
        return None
    old_path = changed.old_path if changed else None
    return Place(commit.parents[0], old_path or place.path, _number_before(project, place))


def _number_before(project: Project, place: Place) -> int:
    """Give the line that it replaced, or else the one that it was put after."""
    growth = 0
    for hunk in replacing_hunks(project.git, place.commit_hash):
        if hunk.path != place.path:
            continue
        first_added = min(hunk.added) if hunk.added else min(hunk.removed) + growth
        if place.number in hunk.added:
            replaced = sorted(hunk.removed) or [first_added - growth - 1]
            return max(1, replaced[min(place.number - first_added, len(replaced) - 1)])
        if first_added > place.number:
            break
        growth += len(hunk.added) - len(hunk.removed)
    return max(1, place.number - growth)


def last_version(project: Project, path: str) -> str | None:
    """Give the last commit in HEAD's history that still had a file which is gone."""
    is_plain = path == storable(path) and not {"", ".", ".."}.intersection(path.split("/"))
    if project.git_dir is None or not is_plain:
        return None
    git = project.git
    for head in existing_commits(git, ["HEAD"]):
        deletion_and_parents = git.text("rev-list", "-1", "--parents", head, "--", path).split()
        for revision in (head, *deletion_and_parents[1:]):
            if git.text("ls-tree", revision, "--", path):
                return revision
    return None
