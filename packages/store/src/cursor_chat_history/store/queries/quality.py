"""The quality score: how likely a conversation is to hold a worked solution, from 0 to 100."""

from cursor_chat_history.store.answers.conversations import QualityFactors
from cursor_chat_history.store.schema.tables import Conversation

HAS_LINK = "EXISTS (SELECT 1 FROM links WHERE conversation_key = conversations.key)"
HAS_CODE = "code_block_count + edit_count > 0"

SCORE = f"""max(0, iif({HAS_CODE}, min(20, 10 + 2 * (code_block_count + edit_count)), 0)
    + 20 * (reply_count > 0) + 25 * sounds_solved - 10 * sounds_stuck
    + iif(file_count, min(15, 5 + 2 * file_count), 0) + 10 * {HAS_LINK}
    + CASE WHEN message_count < 4 THEN 3 WHEN message_count < 10 THEN 7 ELSE 10 END)"""


def factors(conversation: Conversation, has_link: bool) -> QualityFactors:
    count = conversation.message_count
    return QualityFactors(
        has_code_blocks=conversation.code_block_count + conversation.edit_count > 0,
        code_block_count=conversation.code_block_count + conversation.edit_count,
        has_assistant_response=conversation.reply_count > 0,
        has_solution_indicators=conversation.sounds_solved,
        has_ongoing_problems=conversation.sounds_stuck,
        has_file_references=conversation.file_count > 0,
        file_reference_count=conversation.file_count,
        has_git_link=has_link,
        message_count=count,
        conversation_depth="shallow" if count < 4 else "medium" if count < 10 else "deep",
    )
