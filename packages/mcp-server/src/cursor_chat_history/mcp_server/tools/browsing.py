"""Tools for finding and reading conversations."""

from dataclasses import dataclass
from typing import Annotated, Literal

from mcp.types import CallToolResult
from pydantic import Field

from cursor_chat_history.mcp_server.backend import Backend
from cursor_chat_history.mcp_server.replies import Json
from cursor_chat_history.mcp_server.tools.answering import (
    AllProjects,
    ConversationId,
    EndDate,
    Mode,
    Offset,
    ProjectPath,
    StartDate,
    answer,
    argument,
    given,
    scope_for,
)
from cursor_chat_history.store.answers.analytics import Breakdown
from cursor_chat_history.store.errors import InvalidInputError
from cursor_chat_history.store.search.request import Operator, Search, SearchType

_LIMIT = 10
_Agent = Annotated[str | None, Field(description="cursor, claude-code, codex, ...")]


@dataclass(frozen=True)
class BrowsingTools:
    backend: Backend

    def list_conversations(
        self,
        limit: Annotated[int, Field(ge=1, le=100)] = _LIMIT,
        offset: Offset = 0,
        project_path: ProjectPath = None,
        all_projects: AllProjects = False,
        agent: _Agent = None,
        time_range: Annotated[str | None, argument("timeRange", "today, last week, last 3 days, ...")] = None,
        start_date: StartDate = None,
        end_date: EndDate = None,
        keywords: list[str] | None = None,
        file_pattern: Annotated[str | None, argument("filePattern", "Glob")] = None,
        relevant_files: Annotated[list[str] | None, argument("relevantFiles")] = None,
        related_to: Annotated[
            str | None, argument("relatedTo", "Rank by likeness to this conversation id")
        ] = None,
        has_code: Annotated[bool | None, argument("hasCodeBlocks")] = None,
        min_length: Annotated[float, argument("minLength", ge=0, le=10**12)] = 0,
        min_quality: Annotated[float, argument("minQualityScore", ge=0, le=100)] = 0,
        include_empty: Annotated[bool, argument("includeEmpty")] = False,
        with_summaries: Annotated[bool, argument("includeAiSummaries")] = True,
        with_quality: Annotated[bool, argument("includeQualityScore")] = False,
        with_relevance: Annotated[bool, argument("includeRelevanceScore")] = False,
        mode: Mode = "json",
    ) -> CallToolResult:
        """Browse past conversations, newest first. Use it to see recent work; to find a topic, search."""

        def ask(project: str | None) -> Json:
            from cursor_chat_history.store import Filter, list_conversations
            from cursor_chat_history.store.queries.time_ranges import time_span

            since, until = time_span(time_range, start_date, end_date)
            only = Filter(
                project=project_path,
                agent=agent,
                since=since,
                until=until,
                keywords=keywords or (),
                files=relevant_files or (),
                file_pattern=file_pattern,
                min_length=int(min_length),
                min_quality=min_quality,
                has_code=bool(has_code),
                include_empty=include_empty,
            )
            found = list_conversations(
                self.backend.store,
                only,
                limit=limit,
                offset=offset,
                related_to=related_to,
                with_quality=with_quality,
                with_relevance=with_relevance,
                scope=scope_for(self.backend, project, is_widened=all_projects or project_path),
            )
            for item in () if with_summaries else found.conversations:
                item.ai_generated_summary = None
            filters = given(
                limit=limit,
                minLength=int(min_length),
                format="both",
                includeAiSummaries=with_summaries,
                agent=agent or "all",
                hasCodeBlocks=has_code,
                keywords=keywords,
                projectPath=project_path,
                filePattern=file_pattern,
                relevantFiles=relevant_files,
            )
            return found.to_json() | {"nextOffset": offset + len(found.conversations), "filters": filters}

        return answer(self.backend, ask, mode, project_path=project_path, asked_for_more=limit > _LIMIT)

    def get_conversation(
        self,
        conversation_id: ConversationId,
        summary_only: Annotated[
            bool, argument("summaryOnly", "Return title, files and commits; write no file")
        ] = False,
        mode: Mode = "json",
    ) -> CallToolResult:
        """Write a whole conversation to a Markdown file and return its path, to read or grep in parts."""

        def ask(_: str | None) -> Json:
            from cursor_chat_history.mcp_server.context.folder import write_context_file
            from cursor_chat_history.store.queries.reading import outline_conversation, read_conversation

            if summary_only:
                return {"conversation": outline_conversation(self.backend.store, conversation_id).to_json()}
            return write_context_file(read_conversation(self.backend.store, conversation_id)).to_json()

        return answer(
            self.backend,
            ask,
            mode,
            asked_for_more=summary_only,
            advice=lambda _: "Use list_conversation_commits.",
        )

    def search_conversations(
        self,
        query: Annotated[str, Field(max_length=1000, description='Words, a question or "a phrase"')] = "",
        keywords: list[str] | None = None,
        operator: Annotated[Operator, argument("keywordOperator")] = "OR",
        like_pattern: Annotated[str, argument("likePattern", "SQL LIKE, with % and _")] = "",
        search_type: Annotated[
            SearchType, argument("searchType", "With project, query names a project")
        ] = "all",
        project_path: ProjectPath = None,
        all_projects: AllProjects = False,
        agent: _Agent = None,
        start_date: StartDate = None,
        end_date: EndDate = None,
        limit: Annotated[int, argument("maxResults", ge=1, le=50)] = _LIMIT,
        offset: Offset = 0,
        include_code: Annotated[bool, argument("includeCode")] = True,
        mode: Mode = "json",
    ) -> CallToolResult:
        """Ranked search of all past messages, paths and commands. Use it for what was discussed or tried."""

        def ask(project: str | None) -> Json:
            from cursor_chat_history.store import Filter, search_conversations
            from cursor_chat_history.store.queries.time_ranges import time_span

            since, until = time_span(None, start_date, end_date)
            names_a_project = project_path or (search_type == "project" and query)
            found = search_conversations(
                self.backend.store,
                Search(query, keywords or (), operator, like_pattern, search_type, include_code, project),
                Filter(project=project_path, agent=agent, since=since, until=until),
                limit=limit,
                offset=offset,
                scope=scope_for(self.backend, project, is_widened=all_projects or names_a_project),
            )
            options = given(includeCode=include_code, maxResults=limit, searchType=search_type)
            notes = [
                "Nothing matches every term in one place, so these are the best partial matches."
            ] * found.partial
            notes += ["Nothing matches. Try fewer or other words, or drop a filter."] * (
                not found.total_found and not found.elsewhere
            )
            paging = {"nextOffset": offset + found.total_results, "searchOptions": options, "notes": notes}
            return found.to_json() | paging

        return answer(self.backend, ask, mode, project_path=project_path, asked_for_more=limit > _LIMIT)

    def get_conversation_analytics(
        self,
        scope: Literal["all", "recent", "project"] = "all",
        project_path: ProjectPath = None,
        all_projects: AllProjects = False,
        recent_days: Annotated[int, argument("recentDays", ge=1, le=365)] = 30,
        breakdowns: Annotated[list[Breakdown], argument("includeBreakdowns")] = ["files", "languages"],  # noqa: B006
        with_details: Annotated[bool, argument("includeConversationDetails")] = False,
        mode: Mode = "json",
    ) -> CallToolResult:
        """Figures for the history: files, languages, dates, sizes, agents and linked commits."""

        def ask(project: str | None) -> Json:
            from cursor_chat_history.store import Filter
            from cursor_chat_history.store.queries.analytics import analytics
            from cursor_chat_history.store.queries.time_ranges import time_span

            chosen = project_path or (project if scope == "project" else None)
            days = recent_days if scope == "recent" else None
            if scope == "project" and not chosen:
                raise InvalidInputError("The scope `project` needs projectPath.")
            only = Filter(project=chosen, since=time_span(f"last {days} days" if days else None)[0])
            figures = analytics(
                self.backend.store,
                only,
                breakdowns,
                with_details=with_details,
                scope=scope_for(self.backend, project, is_widened=all_projects or project_path),
            )
            total = figures.overview.total_conversations
            notes = ["Details are given for the newest conversations; list_conversations pages through all."]
            return figures.to_json() | {
                "scope": given(type=scope, projectPath=chosen, recentDays=days, totalScanned=total),
                "notes": notes if with_details and len(figures.conversations) < total else [],
            }

        more = with_details or not {"files", "languages"}.issuperset(breakdowns)
        return answer(
            self.backend,
            ask,
            mode,
            project_path=project_path,
            asked_for_more=more,
            advice=lambda _: "Use list_conversations.",
        )
