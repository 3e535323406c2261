"""Why each of a commit's conversations did its part, and what became of that."""

from cursor_chat_history.linker.git.checkouts import Checkout
from cursor_chat_history.linker.lines.fate_finder import FateFinder
from cursor_chat_history.linker.questions.explaining import explain_edit, explain_message
from cursor_chat_history.linker.reasons import Subject
from cursor_chat_history.store import CommitConversations, CommitRow, LinkedConversation, Store
from cursor_chat_history.store.conversations import conversation_key
from cursor_chat_history.store.links import edits_of_conversation, lines_of_commit


def explain_commit(store: Store, found: CommitConversations, current: Checkout | None) -> CommitConversations:
    """Give each linked conversation its reasons, and the fate of its work on the commit's files."""
    fates = FateFinder(store, current)
    for item in found.conversations:
        item.conversation.fate = fates.of(item.conversation.conversation_id, found.commit.changed_files)
        _add_reasons(store, item, found.commit)
    return found


def _add_reasons(store: Store, item: LinkedConversation, commit: CommitRow) -> None:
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
