"""A `links.sqlite` in the shape that the TypeScript program's 0.2.0 wrote, which has no `agent` column."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from cursor_chat_history.store.paths import store_path

TIME, HASH = "2026-01-05T10:00:00.000Z", "a" * 40


def write_typescript_store(extra_conversations=0):
    (path := Path(store_path())).parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            """CREATE TABLE conversations (conversationId TEXT PRIMARY KEY, workspaceRoot, projectName,
                title, summary, aiSummary, relevantFiles, attachedFolders, capturedFiles, searchableText,
                createdAt, updatedAt, lastHookEvent);
            CREATE TABLE commits (commitHash TEXT PRIMARY KEY, repoPath, branch, author, message, committedAt,
                changedFiles, createdAt);
            CREATE TABLE links (id INTEGER PRIMARY KEY AUTOINCREMENT, conversationId REFERENCES conversations,
                commitHash REFERENCES commits, matchedFiles, confidence REAL, status, createdAt);
            CREATE INDEX idx_links_commit ON links (commitHash)"""
        )
        for name in ("kept", "by-hand", "only-recent", *map(str, range(extra_conversations))):
            row = (
                name,
                "/w/shop",
                "shop",
                f"Title of {name}",
                None,
                None,
                "[]",
                "[]",
                '["src/Cart.py"]',
                None,
                TIME,
                TIME,
                "stop",
            )
            database.execute(f"INSERT INTO conversations VALUES ({', '.join('?' * len(row))})", row)
        changed = json.dumps(["src/Cart.py", '"docs/\\303\\251t\\303\\251.md"'])
        database.execute(
            "INSERT INTO commits VALUES (?, '/w/shop', 'main', 'Dev', 'Round', ?, ?, ?)",
            (HASH, TIME, changed, TIME),
        )
        for link in (
            ("kept", '["src/cart.py"]', "auto"),
            ("by-hand", "[]", "manual"),
            ("only-recent", "[]", "auto"),
        ):
            database.execute(f"INSERT INTO links VALUES (NULL, ?, '{HASH}', ?, 0.5, ?, '{TIME}')", link)
    return path
