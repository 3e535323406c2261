"""Tools that go between conversations, commits and files, and the one that links them by hand."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from mcp.server.mcpserver import AcceptedElicitation, Context, Elicit, ElicitationResult, Resolve
from mcp.types import CallToolResult
from pydantic import BaseModel, Field

from cursor_chat_history.linker import History
from cursor_chat_history.mcp_server.replies import FILE_DETAILS, LINE_DETAILS, Json, file_reply
from cursor_chat_history.mcp_server.tools.calls import (
    AllProjects,
    CommitHash,
    ConversationId,
    Mode,
    Offset,
    ProjectPath,
    ToolRunner,
    argument,
    as_tool_errors,
    current_project,
)

_DEFAULT_LIMIT = 10
_DEFAULT_FILE_LIMIT = 5
_Revision = Annotated[
    str, argument("commitHash", "Or a range, such as main...HEAD", min_length=1, max_length=1000)
]
_ProjectRoot = Annotated[str | None, argument("projectPath", "Absolute path of the project")]

_NOTES_BY_LINK_STATUS = {
    "manual": "The link is saved.",
    "preview": "Nothing is saved yet. If the user agrees to this preview, call again with confirm: true.",
    "declined": "The user did not confirm, so nothing was saved.",
}


@dataclass(frozen=True)
class LinkTools:
    """The tools that read links. Each method is one tool."""

    history: History
    runner: ToolRunner

    def list_conversation_commits(
        self,
        conversation_id: Annotated[str | None, argument("conversationId")] = None,
        project_path: ProjectPath = None,
        all_projects: AllProjects = False,
        file_path: Annotated[str | None, argument("filePath")] = None,
        limit: Annotated[int, Field(ge=1, le=50)] = _DEFAULT_LIMIT,
        offset: Offset = 0,
        mode: Mode = "compact-json",
    ) -> CallToolResult:
        """The commits that a conversation produced, or those of each conversation on a project or file."""

        def ask(project: str | None) -> Json:
            found = self.history.commits_of(
                conversation_id,
                project=project_path,
                file=file_path,
                folder=project,
                limit=limit,
                offset=offset,
                scope=self.runner.scope(project, is_widened=all_projects or project_path),
            )
            paging = {} if conversation_id else {"nextOffset": offset + len(found.results)}
            return found.to_json() | paging

        def advice(cut: Json) -> str:
            shown = len(cut["results"][0]["commits"]) + (offset if conversation_id else 0)
            rest = f"For more of the first one's commits, give its conversationId and offset {shown}."
            if conversation_id:
                return rest
            paging = "Call again with nextOffset as offset."
            return f"{paging} {rest}" if len(cut["results"]) == 1 else paging

        return self.runner.answer(
            ask, mode, project_path=project_path, asked_for_more=limit > _DEFAULT_LIMIT, advice=advice
        )

    def get_commit_conversations(
        self,
        commit_hash: _Revision,
        project_path: _ProjectRoot = None,
        offset: Offset = 0,
        mode: Mode = "compact-json",
    ) -> CallToolResult:
        """Why a commit or branch was made: its conversations, with reasons. `nearby` are only guesses."""

        def ask(project: str | None) -> Json:
            found = self.history.why_revision(commit_hash, project)
            total = len(found.conversations)
            del found.conversations[:offset]
            return found.to_json() | {"totalFound": total, "nextOffset": total}

        return self.runner.answer(
            ask,
            mode,
            project_path=project_path,
            advice="Call again with nextOffset as offset.",
        )

    def get_file_context(
        self,
        file_path: Annotated[str, argument("filePath", "Absolute, or relative to the project", min_length=1)],
        start: Annotated[int | None, argument("startLine", ge=1)] = None,
        end: Annotated[int | None, argument("endLine", ge=1)] = None,
        keywords: list[str] | None = None,
        project_path: _ProjectRoot = None,
        all_projects: AllProjects = False,
        limit: Annotated[int, Field(ge=1, le=20)] = _DEFAULT_FILE_LIMIT,
        mode: Mode = "compact-json",
    ) -> CallToolResult:
        """Call before changing a file: why its lines are so, and what was tried there and dropped."""

        def ask(project: str | None) -> Json:
            first = start or end
            lines = (first, end or first) if first else None
            scope = self.runner.scope(project, is_widened=all_projects)
            found = self.history.why_file(
                file_path,
                project,
                lines,
                keywords=keywords or (),
                limit=limit,
                abandoned_limit=max(1, limit - 1),
                scope=scope,
            )
            return file_reply(found.context, has_keywords=bool(keywords), with_project_names=scope is None)

        return self.runner.answer(
            ask,
            mode,
            project_path=project_path,
            asked_for_more=limit > _DEFAULT_FILE_LIMIT,
            advice="Give fewer lines or keywords, or a larger limit." if start or end or keywords else "",
            details=LINE_DETAILS if start or end else FILE_DETAILS,
        )


# The form that the user is shown. A docstring here would be shown with it.
class Approval(BaseModel):
    confirm: bool = Field(default=True, title="Save this link")


def link_tool(history: History, runner: ToolRunner) -> Callable[..., CallToolResult]:
    """Make `link_conversation_commit`, the one tool that writes. It does so only after the user confirms."""

    def can_ask(ctx: Context) -> bool:
        """Tell whether the client can show a form. One that names no mode of elicitation can."""
        modes = ctx.client_capabilities.elicitation if ctx.client_capabilities else None
        return modes is not None and (modes.form is not None or modes.url is None)

    def ask_user(
        conversation_id: str, commit_hash: str, confirm: bool, ctx: Context
    ) -> Approval | Elicit[Approval]:
        if not can_ask(ctx):
            return Approval(confirm=confirm)
        project = current_project()
        with as_tool_errors(), history:
            runner.refresh(project)
            chat = history.outline(conversation_id)
            commit = history.why_commit(commit_hash, project).commit
        title = chat.title or chat.first_message or chat.conversation_id
        return Elicit(
            f"Link the conversation {title!r} to commit {commit.commit_hash[:7]}, {commit.message!r}?",
            Approval,
        )

    def link_conversation_commit(
        conversation_id: ConversationId,
        commit_hash: CommitHash,
        approval: Annotated[ElicitationResult[Approval], Resolve(ask_user)],
        ctx: Context,
        files: Annotated[list[str] | None, argument("matchedFiles", max_length=1000)] = None,
        confidence: Annotated[float, Field(ge=0, le=1)] = 1,
        confirm: Annotated[
            bool, Field(description="True only after the user has agreed to the preview")
        ] = False,
    ) -> CallToolResult:
        """Link a conversation to a commit by hand. The user is asked, or you get a preview for them."""

        def ask(project: str | None) -> Json:
            link = history.propose_link(conversation_id, commit_hash, project, files, confidence)
            if isinstance(approval, AcceptedElicitation) and approval.data.confirm:
                link = history.confirm_link(link)
            elif can_ask(ctx):
                link.status = "declined"
            return link.to_json() | {"notes": [_NOTES_BY_LINK_STATUS[link.status]]}

        return runner.answer(ask, "compact-json")

    return link_conversation_commit
