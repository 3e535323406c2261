"""Why each of a commit's conversations did its part, and what became of that."""

from cursor_chat_history.linker.git.checkouts import Checkout, checkout_of
from cursor_chat_history.linker.git.commands import Git
from cursor_chat_history.linker.git.hunks import AddedLines
from cursor_chat_history.linker.lines.fate_finder import FateFinder
from cursor_chat_history.linker.lines.shared import SharedWriters
from cursor_chat_history.linker.questions.explaining import explain_edit, explain_message
from cursor_chat_history.linker.questions.shared_answers import as_linked, by_conversation
from cursor_chat_history.linker.reasons import Subject
from cursor_chat_history.store import CommitConversations, CommitRow, LinkedConversation, Store
from cursor_chat_history.store.conversations import conversation_key
from cursor_chat_history.store.links import edits_of_conversation, lines_of_commit
from cursor_chat_history.store.repositories import find_repository
from cursor_chat_history.store.text import Lines


def explain_commit(store: Store, found: CommitConversations, current: Checkout | None) -> CommitConversations:
    """Give each linked conversation its reasons and its fate, and add those that teammates have shared."""
    fates = FateFinder(store, current)
    for item in found.conversations:
        item.conversation.fate = fates.of(item.conversation.conversation_id, found.commit.changed_files)
        add_reasons(store, item, found.commit)
    for checkout in filter(None, (current, checkout_of(found.commit.repo_path))):
        shared = shared_writers(store, checkout)
        items = shared_in_commit(store, shared, found.commit) if shared else []
        if items:
            found.conversations += items
            found.nearby = []
            break
    return found


def shared_writers(store: Store, checkout: Checkout) -> SharedWriters | None:
    repository = find_repository(store, checkout.git_dir)
    return SharedWriters.of(store, Git.of(checkout), repository.key if repository else None)


def shared_in_commit(store: Store, shared: SharedWriters, commit: CommitRow) -> list[LinkedConversation]:
    """Lines that one of our own conversations wrote are not given to a teammate's too."""
    ours = {checksum for lines in lines_of_commit(store, commit.commit_hash) for checksum in lines.checksums}
    groups = by_conversation(shared.in_commit(commit.commit_hash, commit.changed_files, ours))
    total = distinctive_count(shared.added_by(commit.commit_hash)) if groups else 0
    return [as_linked(store, group, commit.commit_hash, total) for group in groups]


def distinctive_count(added: AddedLines) -> int:
    """Count lines as links do: each once in its file, and none such as `}`."""
    files = (Lines.in_file(path, "\n".join(lines.values()), "") for path, lines in added.items())
    return sum(len(lines.added.distinctive) for lines in files)


def add_reasons(store: Store, item: LinkedConversation, commit: CommitRow) -> None:
    """They are those of the edit that wrote the most of the commit. Its message tells what that was about."""
    key = conversation_key(store, item.conversation.conversation_id)
    about = [commit.message, commit.body or ""]
    own = [lines for lines in lines_of_commit(store, commit.commit_hash) if lines.conversation_key == key]
    most = max(own, key=lambda lines: len(lines.checksums), default=None)
    edits = edits_of_conversation(store, key, [most.message_number]) if most else []
    if edits:
        edit = max(edits, key=lambda edit: len(edit.added.text))
        item.turn, item.reasons = explain_edit(store, edit, about)
    elif item.turn and item.link.matched_files:  # one that only committed others' work cannot tell why
        subject = Subject(item.turn.message_number, item.link.matched_files[0], "\n".join(about), "")
        item.turn, item.reasons = explain_message(store, key, subject)
