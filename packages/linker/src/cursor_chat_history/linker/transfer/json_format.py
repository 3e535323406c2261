"""A conversation in the JSON export: with what the user decided about it, so it can be imported whole."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cache, partial
from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from cursor_chat_history.linker.disclosure.turns import forks_of, read_work
from cursor_chat_history.linker.disclosure.withheld import sharing_choices
from cursor_chat_history.linker.git.log import SHALLOW
from cursor_chat_history.linker.stored_repositories import checkouts_of, known_history
from cursor_chat_history.store import Store, TouchKind, WholeConversation, read_conversation
from cursor_chat_history.store.dates import from_ms
from cursor_chat_history.store.read.conversations import conversation_key
from cursor_chat_history.store.results import Answer

_Hash: TypeAlias = Annotated[str, Field(pattern="^[0-9a-f]{7,64}$")]
_COMMITS_TO_KNOW_IT_BY = 10


class ExportedChoice(Answer):
    """A link that the user made by hand, or removed."""

    commit_hash: _Hash
    is_linked: bool
    confidence: Annotated[float, Field(ge=0, le=1)]
    files: list[str]
    author: str
    message: str
    committed_at: datetime


class ExportedRepository(Answer):
    """What tells a clone of the conversation's repository from another project."""

    top: str
    checkouts: list[str]
    origin: str | None
    tips: list[_Hash]
    commits: list[_Hash]


class ExportedPath(Answer):
    """A file or a folder that a message used, by its whole path."""

    message_number: int | None
    kind: Literal["edit", "folder"] | TouchKind
    location: str


class ExportedWithheldName(Answer):
    """Something that the user dropped from a push or retracted. Sentences are given as digests."""

    name: str
    chosen_at: datetime


class ExportedConversation(WholeConversation):
    """A whole conversation, with what another machine needs to link it and to know what may leave."""

    manual_links: list[ExportedChoice] = Field(default=[])
    repository: ExportedRepository | None = None
    places: list[ExportedPath] = Field(default=[])
    visited: list[str] = Field(default=[])
    saw_private: list[int] = Field(default=[])
    """The numbers of the messages that had a private passage, or used a file that has one."""
    withheld: list[ExportedWithheldName] = Field(default=[])


def exported(store: Store, conversation_ids: Iterable[str]) -> Iterator[ExportedConversation]:
    """Give the conversations in their exported form. Each is read only when it is needed."""
    withheld: dict[str | None, list[ExportedWithheldName]] = defaultdict(list)
    for choice in sharing_choices(store):
        if choice.is_withheld:
            name = ExportedWithheldName(name=choice.name, chosen_at=from_ms(choice.chosen_at))
            withheld[choice.conversation_id].append(name)
    repository_of = cache(partial(_exported_repository, store))
    for conversation_id in conversation_ids:
        whole = read_conversation(store, conversation_id)
        whole_id = whole.conversation.conversation_id
        key = conversation_key(store, whole_id)
        work = read_work(store, key)
        family = [whole_id, *forks_of(store, key)] if withheld else []
        yield ExportedConversation(
            **dict(whole),
            manual_links=_manual_links(store, whole_id),
            repository=repository_of(work.repository_key) if work.repository_key else None,
            places=[ExportedPath.model_validate(use, from_attributes=True) for use in work.path_uses],
            visited=work.visited,
            saw_private=[message.number for message in work.messages if message.saw_private],
            # The first one carries the names whose conversation is not known.
            withheld=[*withheld.pop(None, ()), *(name for each in family for name in withheld.get(each, ()))],
        )


def _manual_links(store: Store, conversation_id: str) -> list[ExportedChoice]:
    from cursor_chat_history.linker.linking.manual_links import choices_by_hand

    return [
        ExportedChoice.model_validate({**choice._asdict(), "committed_at": from_ms(choice.authored_at)})
        for choice in choices_by_hand(store, [conversation_id])
    ]


def _exported_repository(store: Store, repository_key: int) -> ExportedRepository:
    """Describe a repository by a few of its commits and tips."""
    history = known_history(store, repository_key)
    commits = dict.fromkeys([*history.commits[:1], *history.commits[-_COMMITS_TO_KNOW_IT_BY:]])
    tips = [tip for tip in history.tips if tip != SHALLOW][:_COMMITS_TO_KNOW_IT_BY]
    return ExportedRepository(
        top=history.top,
        checkouts=checkouts_of(store, repository_key),
        origin=history.origin,
        tips=tips,
        commits=list(commits),
    )
