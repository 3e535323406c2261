"""Tools that go between conversations, commits and files."""

from dataclasses import dataclass
from typing import Annotated

from mcp.types import CallToolResult
from pydantic import Field

from cursor_chat_history.mcp_server.backend import Backend
from cursor_chat_history.mcp_server.replies import Json
from cursor_chat_history.mcp_server.tools.answering import (
    AllProjects,
    CommitHash,
    Mode,
    Offset,
    ProjectPath,
    answer,
    argument,
    given,
    scope_for,
)

_RESULTS, _FILE_RESULTS = 10, 5
_Root = Annotated[str | None, argument("projectPath", "Absolute path of the project")]


@dataclass(frozen=True)
class LinkTools:
    backend: Backend

    def list_conversation_commits(
        self,
        conversation_id: Annotated[str | None, argument("conversationId")] = None,
        project_path: ProjectPath = None,
        all_projects: AllProjects = False,
        file_path: Annotated[str | None, argument("filePath")] = None,
        limit: Annotated[int, Field(ge=1, le=50)] = _RESULTS,
        offset: Offset = 0,
        mode: Mode = "json",
    ) -> CallToolResult:
        """The commits that a conversation produced, or those of each conversation on a project or file."""

        def ask(project: str | None) -> Json:
            from cursor_chat_history.store import conversation_commits

            file = self.backend.name_file(file_path, project) if file_path else None
            found = conversation_commits(
                self.backend.store,
                conversation_id,
                project=project_path,
                file=file,
                limit=limit,
                offset=offset,
                scope=scope_for(self.backend, project, is_widened=all_projects or project_path),
            )
            filters = given(
                conversationId=conversation_id, projectPath=project_path, filePath=file_path, limit=limit
            )
            paging = {} if conversation_id else {"nextOffset": offset + len(found.results)}
            return found.to_json() | paging | {"filters": filters}

        def advice(cut: Json) -> str:
            shown = len(cut["results"][0]["commits"]) + (offset if conversation_id else 0)
            rest = f"For more of the first one's commits, give its conversationId and offset {shown}."
            return (
                rest
                if conversation_id
                else f"Call again with nextOffset as offset. {rest * (len(cut['results']) == 1)}".strip()
            )

        return answer(
            self.backend, ask, mode, project_path=project_path, asked_for_more=limit > _RESULTS, advice=advice
        )

    def get_commit_conversations(
        self, commit_hash: CommitHash, project_path: _Root = None, offset: Offset = 0, mode: Mode = "json"
    ) -> CallToolResult:
        """Why a commit was made: the conversations behind it, best first, with evidence and prompt."""

        def ask(project: str | None) -> Json:
            from cursor_chat_history.store import commit_conversations

            found = commit_conversations(self.backend.store, self.backend.record_commit(commit_hash, project))
            total, found.conversations = len(found.conversations), found.conversations[offset:]
            return found.to_json() | {"totalFound": total, "nextOffset": total}

        return answer(
            self.backend,
            ask,
            mode,
            project_path=project_path,
            advice=lambda _: "Call again with nextOffset as offset.",
        )

    def get_file_context(
        self,
        file_path: Annotated[str, argument("filePath", "Absolute, or relative to the project", min_length=1)],
        start: Annotated[int | None, argument("startLine", ge=1)] = None,
        end: Annotated[int | None, argument("endLine", ge=1)] = None,
        keywords: list[str] | None = None,
        project_path: _Root = None,
        all_projects: AllProjects = False,
        limit: Annotated[int, Field(ge=1, le=20)] = _FILE_RESULTS,
        mode: Mode = "json",
    ) -> CallToolResult:
        """Why a file is as it is: its conversations and commits. With lines, the turn that wrote them."""

        def ask(project: str | None) -> Json:
            from cursor_chat_history.store.queries.file_context import file_context

            name, first = self.backend.name_file(file_path, project), start or end
            lines = self.backend.blame(name, first, end or first) if first else None
            scope = scope_for(self.backend, project, is_widened=all_projects)
            found = file_context(
                self.backend.store, name, keywords=keywords or (), limit=limit, lines=lines, scope=scope
            )
            guidance = "To read on, call get_conversation and find `## Message <messageNumber>` in its file."
            if not found.conversations and found.elsewhere:
                guidance = "No conversation of this project was found for this."
            elif not found.conversations and found.commits:
                guidance = "No stored conversation wrote this. The commits are all that is known of it."
            elif not found.conversations:
                guidance = "No conversation was found for this. Check the path, or try search_conversations."
            elif found.total_conversations > len(found.conversations) and not keywords:
                guidance += " For other conversations, raise limit or give keywords."
            return found.to_json() | {"guidance": guidance}

        advice = "Give fewer lines or keywords, or a larger limit."
        return answer(
            self.backend,
            ask,
            mode,
            project_path=project_path,
            asked_for_more=limit > _FILE_RESULTS,
            advice=lambda _: advice,
        )
