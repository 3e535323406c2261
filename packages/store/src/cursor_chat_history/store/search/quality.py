"""The quality score: how likely a conversation is to hold a worked solution, from 0 to 100."""

from cursor_chat_history.store.answers.conversations import QualityFactors
from cursor_chat_history.store.conversations.finding import StoredConversation
from cursor_chat_history.store.database.reading import Reading

_FEW_MESSAGES = 4
_MANY_MESSAGES = 10
_HAS_LINK = "EXISTS (SELECT 1 FROM links WHERE conversation_key = conversations.key)"

HAS_CODE = "code_block_count + edit_count > 0"
SCORE = f"""max(0,
    iif({HAS_CODE}, min(20, 10 + 2 * (code_block_count + edit_count)), 0)
    + 20 * (reply_count > 0)
    + 25 * sounds_solved
    - 10 * sounds_stuck
    + iif(file_count, min(15, 5 + 2 * file_count), 0)
    + 10 * {_HAS_LINK}
    + CASE WHEN message_count < {_FEW_MESSAGES} THEN 3
        WHEN message_count < {_MANY_MESSAGES} THEN 7 ELSE 10 END)"""


def score_of(reading: Reading, conversation: StoredConversation) -> int:
    return reading.count(f"SELECT {SCORE} FROM conversations WHERE key = :key", key=conversation.key)


def factors_of(reading: Reading, conversation: StoredConversation) -> QualityFactors:
    return QualityFactors(
        has_code_blocks=conversation.has_code,
        code_block_count=conversation.code_block_count + conversation.edit_count,
        has_assistant_response=conversation.reply_count > 0,
        has_solution_indicators=conversation.sounds_solved,
        has_ongoing_problems=conversation.sounds_stuck,
        has_file_references=conversation.file_count > 0,
        file_reference_count=conversation.file_count,
        has_git_link=reading.exists(
            "SELECT 1 FROM links WHERE conversation_key = :key", key=conversation.key
        ),
        message_count=conversation.message_count,
        conversation_depth=_depth(conversation.message_count),
    )


def _depth(message_count: int) -> str:
    if message_count < _FEW_MESSAGES:
        return "shallow"
    return "medium" if message_count < _MANY_MESSAGES else "deep"
