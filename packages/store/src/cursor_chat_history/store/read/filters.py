"""Filters and scopes, as conditions on the table `conversations`.

Two figures that filters go by are here too: how well a project matches, and a conversation's quality.
"""

from collections.abc import Collection, Iterator

from cursor_chat_history.store.dates import END_OF_TIME_MS, to_ms
from cursor_chat_history.store.message_ids import conversation_of, messages_of
from cursor_chat_history.store.paths import as_folder, resolved
from cursor_chat_history.store.query import Filter, Scope
from cursor_chat_history.store.read.conversations import WORKED_KINDS, StoredConversation
from cursor_chat_history.store.read.repositories import repository_key_of
from cursor_chat_history.store.read.word_index import (
    check_size,
    keyword_terms,
    messages_with,
    with_other_forms,
)
from cursor_chat_history.store.results import ProjectMatch, QualityFactors
from cursor_chat_history.store.sqlite import (
    Database,
    ReadTransaction,
    Sql,
    all_of,
    any_of,
    contains,
    ends_with,
    read,
    under,
)

_FEW_MESSAGES = 4
_MANY_MESSAGES = 10
_HAS_LINK = "EXISTS (SELECT 1 FROM links WHERE conversation_key = conversations.key)"

_HAS_CODE = "code_block_count + edit_count > 0"
_QUALITY_SCORE = f"""max(0,
    iif({_HAS_CODE}, min(20, 10 + 2 * (code_block_count + edit_count)), 0)
    + 20 * (reply_count > 0)
    + 25 * sounds_solved
    - 10 * sounds_stuck
    + iif(file_count, min(15, 5 + 2 * file_count), 0)
    + 10 * {_HAS_LINK}
    + CASE WHEN message_count < {_FEW_MESSAGES} THEN 3
        WHEN message_count < {_MANY_MESSAGES} THEN 7 ELSE 10 END)"""


def filter_condition(transaction: ReadTransaction, only: Filter) -> Sql:
    """Make the condition that a conversation passes the filter."""
    check_size(
        [*only.files, only.file_pattern or "", only.project or "", only.agent or "", only.branch or ""]
    )
    return all_of([*_by_origin(transaction, only), *_by_content(transaction, only)])


def _by_origin(transaction: ReadTransaction, only: Filter) -> Iterator[Sql]:
    if only.project:
        yield in_project(transaction, only.project)
    if only.agent and only.agent != "all":
        agents = transaction.column(str, "SELECT DISTINCT agent FROM conversations")
        yield Sql("agent IN :agents", agents=matching_agents(only.agent, agents))
    if only.branch:
        yield _on_branch(only.branch)
    if only.since or only.until:
        since = to_ms(only.since) if only.since else 0
        until = to_ms(only.until) if only.until else END_OF_TIME_MS
        yield _active_between(since, until)


def _by_content(transaction: ReadTransaction, only: Filter) -> Iterator[Sql]:
    if not only.include_empty:
        yield Sql("message_count + file_count > 0 OR searchable_text NOT NULL")
    terms = [with_other_forms(transaction, term) for term in keyword_terms(only.keywords)]
    if terms:
        keys = {conversation_of(id_) for term in terms for id_ in messages_with(transaction, term)}
        yield Sql("conversations.key IN :keys", keys=keys)
    if only.files:
        names = (name.removeprefix("./").lstrip("/") for given in only.files for name in _spellings(given))
        yield _worked_with(any_of(ends_with("'/' || location", f"/{name}") for name in names))
    if only.file_pattern:
        forms = (form for pattern in _spellings(only.file_pattern) for form in _globs_of(pattern))
        yield _worked_with(any_of(Sql("location GLOB :glob", glob=form) for form in forms))
    if only.min_length:
        yield Sql("size >= :least", least=only.min_length)
    if only.min_quality:
        yield Sql(f"{_QUALITY_SCORE} >= :least", least=only.min_quality)
    if only.has_code:
        yield Sql(_HAS_CODE)


def _spellings(path: str) -> set[str]:
    """Give both readings of a path. A backslash may part folders, or be in a name."""
    return {path, path.replace("\\", "/")}


def _globs_of(pattern: str) -> tuple[str, ...]:
    """Give SQLite's patterns for a file or a folder, at any depth."""
    glob = pattern.removeprefix("./").replace("**/", "*").replace("[!", "[^")
    glob = glob.rstrip("/") or glob
    return glob, f"{glob}/*", f"*/{glob}", f"*/{glob}/*"


def matching_agents(name: str, agents: Collection[str]) -> list[str]:
    """Pick the agent of that name, or else those whose name begins with the same word."""
    word = name.lower().replace(" ", "-")
    exact = [agent for agent in agents if agent in (name, word)]
    return exact or [agent for agent in agents if agent.split("-")[0] == word.split("-")[0]]


def in_project(transaction: ReadTransaction, project: str) -> Sql:
    """Make the condition for a project that is given by its folder, its name or a part of its path."""
    folder = as_folder(project)
    if folder is not None:
        return Sql(
            """:was_opened_there OR conversations.key IN (
                SELECT conversation_key
                FROM files
                CROSS JOIN conversation_files ON file_key = files.key
                WHERE :is_inside AND kind = 'edited')""",
            was_opened_there=opened_in(folder),
            is_inside=under("location", folder),
        )
    has_that_name = Sql("project_name = :name COLLATE NOCASE", name=project)
    if transaction.exists("SELECT 1 FROM conversations WHERE :has_that_name", has_that_name=has_that_name):
        return has_that_name
    return contains("workspace_root", project)


def opened_in(folder: str) -> Sql:
    """Ask whether a conversation was opened in the folder, below it, or in another checkout of it."""
    return Sql(
        """:is_inside OR repository_key IN (
            SELECT key FROM repositories WHERE top = :real
            UNION SELECT repository_key FROM files WHERE location = :folder AND path = '')""",
        is_inside=under("workspace_root", folder),
        real=resolved(folder),
        folder=folder,
    )


def _on_branch(branch: str) -> Sql:
    """Match a branch. A commit that was first seen on a remote's branch has the remote's name in front."""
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
    """Match if something was said in the span. Where times are inferred, lying across it is enough."""
    return Sql(
        f"""updated_at >= :since AND created_at < :until AND (
            times_inferred OR NOT message_count OR created_at >= :since OR updated_at < :until OR EXISTS (
                SELECT 1 FROM messages
                WHERE {messages_of("id", "conversations.key")} AND time >= :since AND time < :until))""",
        since=since,
        until=until,
    )


def narrow_to_scope(
    transaction: ReadTransaction, condition: Sql, scope: Scope | None
) -> tuple[Sql, int | None]:
    """Give the condition within the scope, and how many conversations meet it outside."""
    if scope is None:
        return condition, None
    is_inside = in_scope(transaction, scope)
    query = "SELECT count(*) FROM conversations WHERE :condition AND NOT :is_inside"
    return all_of([condition, is_inside]), transaction.count(query, condition=condition, is_inside=is_inside)


def in_scope(transaction: ReadTransaction, scope: Scope) -> Sql:
    """Make the condition that a conversation belongs to the scope's project."""
    repository = repository_key_of(transaction, scope.git_dir)
    conditions = [Sql("repository_key = :repository", repository=repository), _made_a_commit_of(repository)]
    for folder in sorted({scope.folder, resolved(scope.folder)}):
        conditions += [under("workspace_root", folder), _edited_from_outside(folder, repository)]
    return Sql("coalesce(:is_inside, 0)", is_inside=any_of(conditions))


def keys_in_scope(transaction: ReadTransaction, scope: Scope, keys: Collection[int]) -> set[int]:
    query = "SELECT key FROM conversations WHERE key IN :keys AND :is_inside"
    return set(transaction.column(int, query, keys=list(keys), is_inside=in_scope(transaction, scope)))


def ids_in_scope(store: Database, scope: Scope, conversation_ids: Collection[str]) -> set[str]:
    with read(store) as transaction:
        query = "SELECT conversation_id FROM conversations WHERE conversation_id IN :ids AND :is_inside"
        is_inside = in_scope(transaction, scope)
        return set(transaction.column(str, query, ids=conversation_ids, is_inside=is_inside))


def _edited_from_outside(folder: str, repository: int | None) -> Sql:
    """Match a conversation that edited this project from above it, or from no project at all."""
    return Sql(
        """(repository_key IS NULL OR substr(:folder, 1, length(workspace_root) + 1) = workspace_root || '/')
        AND conversations.key IN (
            SELECT conversation_key
            FROM files
            CROSS JOIN conversation_files ON file_key = files.key
            WHERE kind = 'edited' AND (:is_inside OR files.repository_key = :repository))""",
        folder=folder,
        is_inside=under("location", folder),
        repository=repository,
    )


def _made_a_commit_of(repository: int | None) -> Sql:
    """Match one that made a commit of this history in another clone, or that the user linked to one."""
    return Sql(
        """conversations.key IN (
            SELECT conversation_key
            FROM links
            CROSS JOIN repository_commits USING (commit_key)
            CROSS JOIN conversations AS maker ON maker.key = conversation_key
            WHERE +repository_commits.repository_key = :repository
            AND (status = 'manual' OR links.repository_key = maker.repository_key))""",
        repository=repository,
    )


def project_match(
    conversation: StoredConversation, project: str, files: list[str]
) -> tuple[float, ProjectMatch]:
    """Tell how closely a conversation that passed the filter belongs to the project."""
    workspace = (conversation.workspace_root or "").lower()
    wanted = (as_folder(project) or project).lower()
    if wanted in (workspace, (conversation.project_name or "").lower()):
        how = "exact"
    elif f"/{wanted.lstrip('/')}/" in f"/{workspace}/":
        how = "partial"
    elif as_folder(project) is not None:
        how = "files"
    else:
        how = "fuzzy"
    details = ProjectMatch(
        exact_path_match=how == "exact",
        partial_path_match=how == "partial",
        file_path_match=how == "files",
        fuzzy_match=how == "fuzzy",
        matched_paths=[conversation.workspace_root] if conversation.workspace_root and how != "files" else [],
        matched_files=files if how == "files" else [],
    )
    return {"exact": 1.0, "partial": 0.8, "files": 0.6, "fuzzy": 0.4}[how], details


def quality_score(transaction: ReadTransaction, conversation: StoredConversation) -> int:
    """Score how useful a conversation is likely to be, from 0 to 100."""
    query = f"SELECT {_QUALITY_SCORE} FROM conversations WHERE key = :key"
    return transaction.count(query, key=conversation.key)


def quality_factors(transaction: ReadTransaction, conversation: StoredConversation) -> QualityFactors:
    """Give the facts that `quality_score` is made from."""
    has_link = "SELECT 1 FROM links WHERE conversation_key = :key"
    return QualityFactors(
        has_code_blocks=conversation.has_code,
        code_block_count=conversation.code_block_count + conversation.edit_count,
        has_assistant_response=conversation.reply_count > 0,
        has_solution_indicators=conversation.sounds_solved,
        has_ongoing_problems=conversation.sounds_stuck,
        has_file_references=conversation.file_count > 0,
        file_reference_count=conversation.file_count,
        has_git_link=transaction.exists(has_link, key=conversation.key),
        message_count=conversation.message_count,
        conversation_depth=_conversation_depth(conversation.message_count),
    )


def _conversation_depth(message_count: int) -> str:
    if message_count < _FEW_MESSAGES:
        return "shallow"
    return "medium" if message_count < _MANY_MESSAGES else "deep"
