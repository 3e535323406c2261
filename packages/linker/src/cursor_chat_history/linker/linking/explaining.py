"""Why the conversations around a commit were not linked to it."""

from cursor_chat_history.linker.attribution.decision import decide
from cursor_chat_history.linker.attribution.score import WINDOW_MS
from cursor_chat_history.linker.copies import Copies
from cursor_chat_history.linker.linking.cases import CaseBuilder
from cursor_chat_history.store import Store
from cursor_chat_history.store.commits import find_commit
from cursor_chat_history.store.links import unlinked_around
from cursor_chat_history.store.repositories import Repository


def declined_conversations(
    store: Store, repository: Repository, copies: Copies, commit_hash: str
) -> dict[str, str]:
    commit = find_commit(store, commit_hash)
    cases = CaseBuilder(store, repository, copies).cases([commit], with_nearby=False)
    if not cases:
        return {}
    reasons = decide(cases[0]).declined
    declined = {}
    for conversation in unlinked_around(store, repository.key, commit, WINDOW_MS):
        if conversation.was_removed:
            reason = "you unlinked it"
        elif conversation.conversation_id in reasons:
            reason = reasons[conversation.conversation_id]
        elif conversation.is_in_repository:
            reason = "it did not work on the commit's files"
        else:
            reason = "it worked in another repository"
        declined[conversation.conversation_id] = reason
    return declined
