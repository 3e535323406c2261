"""A filter as a condition on the table `conversations`."""

from collections.abc import Collection, Iterator

from cursor_chat_history.store.conversations.describing import WORKED_KINDS
from cursor_chat_history.store.database.message_ids import conversation_of, messages_of
from cursor_chat_history.store.database.reading import Reading
from cursor_chat_history.store.database.sql import Sql, all_of, any_of, ends_with
from cursor_chat_history.store.search import quality
from cursor_chat_history.store.search.matching import messages_with
from cursor_chat_history.store.search.projects import in_project
from cursor_chat_history.store.search.request import Filter
from cursor_chat_history.store.search.terms import check_size, keyword_terms
from cursor_chat_history.store.search.word_forms import with_other_forms
from cursor_chat_history.store.times.instants import END_OF_TIME_MS, to_ms


def passing(reading: Reading, only: Filter) -> Sql:
    check_size(
        [*only.files, only.file_pattern or "", only.project or "", only.agent or "", only.branch or ""]
    )
    return all_of([*_by_origin(reading, only), *_by_content(reading, only)])


def agents_meant(name: str, agents: Collection[str]) -> list[str]:
    """Pick the agent of that name, or else those whose name begins with the same word."""
    word = name.lower().replace(" ", "-")
    exact = [agent for agent in agents if agent in (name, word)]
    return exact or [agent for agent in agents if agent.split("-")[0] == word.split("-")[0]]


def _by_origin(reading: Reading, only: Filter) -> Iterator[Sql]:
    if only.project:
        yield in_project(reading, only.project)
    if only.agent and only.agent != "all":
        agents = reading.column(str, "SELECT DISTINCT agent FROM conversations")
        yield Sql("agent IN :agents", agents=agents_meant(only.agent, agents))
    if only.branch:
        yield _on_branch(only.branch)
    if only.since or only.until:
        since = to_ms(only.since) if only.since else 0
        until = to_ms(only.until) if only.until else END_OF_TIME_MS
        yield _active_between(since, until)


def _by_content(reading: Reading, only: Filter) -> Iterator[Sql]:
    if not only.include_empty:
        yield Sql("message_count + file_count > 0 OR searchable_text NOT NULL")
    terms = [with_other_forms(reading, term) for term in keyword_terms(only.keywords)]
    if terms:
        keys = {conversation_of(id_) for term in terms for id_ in messages_with(reading, term)}
        yield Sql("conversations.key IN :keys", keys=keys)
    if only.files:
        names = (name.replace("\\", "/").removeprefix("./").lstrip("/") for name in only.files)
        yield _worked_with(any_of(ends_with("'/' || location", f"/{name}") for name in names))
    if only.file_pattern:
        glob = only.file_pattern.replace("\\", "/").removeprefix("./").replace("**/", "*").replace("[!", "[^")
        forms = (glob, f"*/{glob}", f"*/{glob}/*")
        yield _worked_with(any_of(Sql("location GLOB :glob", glob=form) for form in forms))
    if only.min_length:
        yield Sql("size >= :least", least=only.min_length)
    if only.min_quality:
        yield Sql(f"{quality.SCORE} >= :least", least=only.min_quality)
    if only.has_code:
        yield Sql(quality.HAS_CODE)


def _on_branch(branch: str) -> Sql:
    """A commit that was first seen on a remote's branch has the remote's name in front."""
    return Sql(
        """conversations.branch = :branch OR conversations.key IN (
            SELECT conversation_key
            FROM links
            CROSS JOIN commits ON commits.key = commit_key
            WHERE commits.branch IN (:branch, 'origin/' || :branch))""",
        branch=branch,
    )


def _worked_with(is_the_file: Sql) -> Sql:
    return Sql(
        """conversations.key IN (
            SELECT conversation_key
            FROM files
            CROSS JOIN conversation_files ON file_key = files.key
            WHERE +kind IN :worked AND :is_the_file)""",
        worked=WORKED_KINDS,
        is_the_file=is_the_file,
    )


def _active_between(since: int, until: int) -> Sql:
    """Something must have been said in the span. Where times are inferred, lying across it is enough."""
    return Sql(
        f"""updated_at >= :since AND created_at < :until AND (
            times_inferred OR NOT message_count OR created_at >= :since OR updated_at < :until OR EXISTS (
                SELECT 1 FROM messages
                WHERE {messages_of("id", "conversations.key")} AND time >= :since AND time < :until))""",
        since=since,
        until=until,
    )
