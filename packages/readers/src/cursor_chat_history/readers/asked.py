"""Recognising a session that `--ask` started. It only repeats other conversations, and is not read."""

from cursor_chat_history.store import Transcript

PROMPT_OPENS = "[chat-history question]"
FOLDER_PREFIX = "chat-history-asking-"
"""Begins the name of the empty folder that the agent is run in."""


def is_asking_folder(folder: str) -> bool:
    return folder.rpartition("/")[2].startswith(FOLDER_PREFIX)


def was_asked(transcript: Transcript) -> bool:
    """Tell by its folder or by its first prompt, since a user's command may go to another folder."""
    prompt = next((message.text for message in transcript.messages if message.role == "user"), "")
    is_ours = prompt.startswith(PROMPT_OPENS) and not transcript.continues
    return is_asking_folder(transcript.workspace or "") or is_ours
