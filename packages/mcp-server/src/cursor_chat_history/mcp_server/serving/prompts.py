"""The three prompts."""


def extract_rules() -> str:
    """Turn recent conversations into coding conventions for this project."""
    return """Work out this project's coding conventions from how I have corrected and steered agents.

1. If I named a pull request, start from its diff and review comments. If the working tree has changes, start
   from `git diff`. Otherwise call list_conversations for this project with timeRange "last 2 weeks".
2. Read the likeliest conversations with get_conversation. Look for places where I rejected something, asked
   for a different way, or repeated an instruction. search_conversations finds other instances.
3. Keep a convention only if it recurs or I stated it as a rule, the code still follows it, and
   the project's instruction files do not already say it.
4. Give each as one sentence, with a short right and wrong example and its conversation id and message number.

Propose the rules to me. Do not change any file until I agree."""


def continue_session() -> str:
    """Say where work on this project stopped and what comes next."""
    return """Help me pick up where I left off.

1. Look at `git status`, `git diff --stat` and the last few commits.
2. Call list_conversations for this project, and read the end of the latest ones with get_conversation.
3. For files with uncommitted changes, call get_file_context to learn what those changes are for.

Then tell me briefly: what the goal was, what is finished, what is half done or failing, and the next step.
Trust the working tree over a conversation where they disagree. Wait for me before you change anything."""


def find_chats() -> str:
    """Find the past conversations about a topic and sum them up."""
    return """Find my past conversations about the topic that I name. If I have not named one, ask.

1. Call search_conversations with the topic, and again with other words for it and with any identifiers.
2. If it concerns particular code, call get_file_context for the file, with lines if you know them.
3. Search `git log` for it, and call get_commit_conversations for the commits that look relevant.

Sum up what was asked, tried and decided, oldest first. Give each conversation's date, id and message number,
and say so if the history does not answer the question."""
