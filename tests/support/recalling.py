"""Reads as each host reports them, and what the hook answers."""

import json

from support.claude_chats import ClaudeChat, after
from support.code import NEW, OLD, ROUNDED, rates
from support.hooking import claude_event, fire
from support.program import run

BEGAN = after(days=-30)
REASON = "Round each price, because the provider rounds before it adds up"


def explained_rounding(repo):
    chat = ClaudeChat(repo.path, "rounding").prompt(REASON).edit("cart.py", OLD, NEW).finish("Done.")
    repo.commit("Round", {"cart.py": ROUNDED}, at=after(hours=1))
    return chat


def explained_file(repo, word, said=None, day=1):
    """Have a conversation of its own write and commit `word.py`."""
    chat = ClaudeChat(repo.path, word, after(days=day))
    chat.prompt(said or f"The {word} rates must follow the contract, because auditors check them")
    chat.make(f"{word}.py", rates(word)).finish("Done.")
    repo.commit(f"Add {word}", at=after(days=day, hours=1))
    return chat


def enable(repo, *options):
    run("recall", "enable", *options, cwd=repo.path)


def claude_read(root, file="cart.py", session="reader", **arguments):
    tool_input = {"file_path": str(root / file), **arguments}
    return claude_event(
        "PostToolUse", root, session, tool_name="Read", tool_input=tool_input, tool_response={}
    )


def told(root, file="cart.py", session="reader", **arguments):
    """Give the note that follows a read by Claude Code, or an empty text."""
    answer = fire(claude_read(root, file, session, **arguments))
    return answer and json.loads(answer)["hookSpecificOutput"]["additionalContext"]
