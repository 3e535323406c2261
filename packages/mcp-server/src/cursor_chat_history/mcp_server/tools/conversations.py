"""Tools for finding and reading conversations."""

from dataclasses import dataclass
from typing import Annotated, Literal

from mcp.types import CallToolResult
from pydantic import Field

from cursor_chat_history.linker import History
from cursor_chat_history.linker.time_phrases import time_span
from cursor_chat_history.mcp_server.context_files import write_context_file
from cursor_chat_history.mcp_server.replies import Json, messages_reply
from cursor_chat_history.mcp_server.tools.calls import (
    AllProjects,
    ConversationId,
    EndDate,
    Mode,
    Offset,
    ProjectPath,
    StartDate,
    ToolRunner,
    argument,
)
from cursor_chat_history.store import Filter, InvalidInputError, Search
from cursor_chat_history.store.query import Breakdown, Operator, SearchType

_DEFAULT_LIMIT = 10
_SEARCH_DETAILS = ("relevantFiles", "attachedFolders", "aiGeneratedSummary", "createdAt", "messageCount")
_Agent = Annotated[str | None, Field(description="cursor, claude-code, codex, ...")]
_COMMITS_IN_A_ROW = 2


@dataclass(frozen=True)
class ConversationTools:
    """The tools that list, read, search and count conversations. Each method is one tool."""

    history: History
    runner: ToolRunner

    def list_conversations(
        self,
        limit: Annotated[int, Field(ge=1, le=100)] = _DEFAULT_LIMIT,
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
        mode: Mode = "compact-json",
    ) -> CallToolResult:
        """Browse past conversations, newest first. Use it to see recent work; to find a topic, search."""

        def ask(project: str | None) -> Json:
            since, until = time_span(time_range, start_date, end_date)
            filters = Filter(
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
            found = self.history.conversations(
                filters,
                limit=limit,
                offset=offset,
                related_to=related_to,
                with_quality=with_quality,
                with_relevance=with_relevance,
                scope=self.runner.scope(project, is_widened=all_projects or project_path),
            )
            self.history.add_work(found.conversations, project)
            if not with_summaries:
                for item in found.conversations:
                    item.ai_generated_summary = None
            return _with_brief_rows(found.to_json()) | {"nextOffset": offset + len(found.conversations)}

        return self.runner.answer(ask, mode, project_path=project_path, asked_for_more=limit > _DEFAULT_LIMIT)

    def get_conversation(
        self,
        conversation_id: ConversationId,
        summary_only: Annotated[
            bool, argument("summaryOnly", "Return title, files and commits; write no file")
        ] = False,
        first: Annotated[int | None, argument("fromMessage", "Return messages; write no file", ge=1)] = None,
        last: Annotated[int | None, argument("toMessage", ge=1)] = None,
        handoff: Annotated[bool, argument("handoff", "Return 4 kB to go on from")] = False,
        mode: Mode = "compact-json",
    ) -> CallToolResult:
        """Read some messages by number, or write the whole conversation to a Markdown file to grep."""

        def ask(project: str | None) -> Json:
            if summary_only and (first or last):
                raise InvalidInputError("Give either summaryOnly, or fromMessage and toMessage.")
            if handoff:
                return {"handoff": self.history.handoff(conversation_id, project)}
            fate = self.history.fate_of(conversation_id, project)
            if summary_only:
                outline = self.history.outline(conversation_id)
                outline.fate = fate
                return {"conversation": outline.to_json()}
            if first or last:
                return messages_reply(self.history, conversation_id, first or 1, last, fate)
            whole = self.history.read(conversation_id)
            whole.conversation.fate = fate
            return write_context_file(whole).to_json()

        return self.runner.answer(
            ask,
            mode,
            asked_for_more=bool(summary_only or last or handoff),
            advice="Use list_conversation_commits.",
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
        limit: Annotated[int, argument("maxResults", ge=1, le=50)] = _DEFAULT_LIMIT,
        offset: Offset = 0,
        include_code: Annotated[bool, argument("includeCode")] = True,
        mode: Mode = "compact-json",
    ) -> CallToolResult:
        """Ranked search of all past messages, paths and commands. Use it for what was discussed or tried."""

        def ask(project: str | None) -> Json:
            since, until = time_span(None, start_date, end_date)
            names_a_project = project_path or (search_type == "project" and query)
            found = self.history.search(
                Search(query, keywords or (), operator, like_pattern, search_type, include_code, project),
                Filter(project=project_path, agent=agent, since=since, until=until),
                limit=limit,
                offset=offset,
                scope=self.runner.scope(project, is_widened=all_projects or names_a_project),
            )
            self.history.add_work(found.conversations, project)
            notes = found.notes or []
            if found.partial:
                notes.append("Nothing matches well, so these are the best partial matches.")
            if found.nothing_relevant and not found.shared:
                notes.append("Nothing relevant was found. Try a few keywords in place of the question.")
            elif not (found.total_found or found.elsewhere or found.shared):
                notes.append("Nothing matches. Try fewer or other words, or drop a filter.")
            paging = {"nextOffset": offset + found.total_results, "notes": notes}
            return _with_brief_rows(found.to_json()) | paging

        details = () if search_type in ("files", "project") else _SEARCH_DETAILS
        return self.runner.answer(
            ask, mode, project_path=project_path, asked_for_more=limit > _DEFAULT_LIMIT, details=details
        )

    def get_conversation_analytics(
        self,
        scope: Literal["all", "recent", "project"] = "all",
        project_path: ProjectPath = None,
        all_projects: AllProjects = False,
        recent_days: Annotated[int, argument("recentDays", ge=1, le=365)] = 30,
        breakdowns: Annotated[list[Breakdown], argument("includeBreakdowns")] = ["files", "languages"],  # noqa: B006
        with_details: Annotated[bool, argument("includeConversationDetails")] = False,
        mode: Mode = "compact-json",
    ) -> CallToolResult:
        """Figures for the history: files, languages, dates, sizes, agents and linked commits."""

        def ask(project: str | None) -> Json:
            chosen = project_path or (project if scope == "project" else None)
            days = recent_days if scope == "recent" else None
            if scope == "project" and not chosen:
                raise InvalidInputError("The scope `project` needs projectPath.")
            since, _ = time_span(f"last {days} days" if days else None)
            filters = Filter(project=chosen, since=since)
            figures = self.history.figures(
                filters,
                breakdowns,
                with_details=with_details,
                scope=self.runner.scope(project, is_widened=all_projects or project_path),
            )
            total = figures.overview.total_conversations
            notes = ["Details are given for the newest conversations; list_conversations pages through all."]
            return figures.to_json() | {
                "scope": {"type": scope, "projectPath": chosen, "recentDays": days, "totalScanned": total},
                "notes": notes if with_details and len(figures.conversations) < total else [],
            }

        more = with_details or not {"files", "languages"}.issuperset(breakdowns)
        return self.runner.answer(
            ask, mode, project_path=project_path, asked_for_more=more, advice="Use list_conversations."
        )


def _with_brief_rows(data: Json) -> Json:
    """Drop the fields that do not help to pick a row. `get_conversation` with `summaryOnly` gives them."""
    for row in data["conversations"]:
        del row["size"], row["hasCodeBlocks"]
        if len(row.get("commits") or ()) > _COMMITS_IN_A_ROW:
            row["totalCommits"] = len(row["commits"])
            del row["commits"][_COMMITS_IN_A_ROW:]
    return data
