"""The one tool that writes. It does so only after the user has confirmed."""

from collections.abc import Callable
from typing import Annotated

from mcp.server.mcpserver import AcceptedElicitation, Context, Elicit, ElicitationResult, Resolve
from mcp.types import CallToolResult
from pydantic import BaseModel, Field

from cursor_chat_history.linker import History
from cursor_chat_history.mcp_server.tools.answering import (
    Answering,
    CommitHash,
    ConversationId,
    argument,
    as_tool_errors,
)
from cursor_chat_history.mcp_server.tools.project import current_project
from cursor_chat_history.mcp_server.tools.replies import Json

_NOTES = {
    "manual": "The link is saved.",
    "preview": "Nothing is saved yet. If the user agrees to this preview, call again with confirm: true.",
    "declined": "The user did not confirm, so nothing was saved.",
}


class Approval(BaseModel):
    confirm: bool = Field(default=True, title="Save this link")


def link_tool(history: History, answering: Answering) -> Callable[..., CallToolResult]:
    def can_ask(ctx: Context) -> bool:
        return bool(ctx.client_capabilities and ctx.client_capabilities.elicitation is not None)

    def ask_user(
        conversation_id: str, commit_hash: str, confirm: bool, ctx: Context
    ) -> Approval | Elicit[Approval]:
        if not can_ask(ctx):
            return Approval(confirm=confirm)
        project = current_project()
        with as_tool_errors(), history:
            answering.refresh(project)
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
            return link.to_json() | {"notes": [_NOTES[link.status]]}

        return answering.answer(ask, "compact-json")

    return link_conversation_commit
