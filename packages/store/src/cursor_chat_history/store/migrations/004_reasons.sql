CREATE TABLE token_counts (
    message_id INTEGER NOT NULL,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    cached INTEGER NOT NULL,
    PRIMARY KEY (message_id)
);

ALTER TABLE conversations ADD COLUMN work_title VARCHAR;
ALTER TABLE conversations ADD COLUMN forked_at INTEGER;

CREATE TABLE link_lines (
    link_key INTEGER NOT NULL,
    path VARCHAR NOT NULL,
    message_number INTEGER NOT NULL,
    edited_at INTEGER NOT NULL,
    checksums VARCHAR NOT NULL,
    PRIMARY KEY (link_key, path, message_number),
    FOREIGN KEY(link_key) REFERENCES links (key) ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX ix_link_lines_path ON link_lines (path);

CREATE TABLE nearby (
    commit_key INTEGER NOT NULL,
    conversation_key INTEGER NOT NULL,
    repository_key INTEGER,
    hint VARCHAR NOT NULL,
    confidence FLOAT NOT NULL,
    files VARCHAR NOT NULL,
    message_numbers VARCHAR NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (commit_key, conversation_key),
    FOREIGN KEY(commit_key) REFERENCES commits (key) ON DELETE CASCADE,
    FOREIGN KEY(conversation_key) REFERENCES conversations (key) ON DELETE CASCADE,
    FOREIGN KEY(repository_key) REFERENCES repositories (key)
) WITHOUT ROWID;
CREATE INDEX ix_nearby_conversation_key ON nearby (conversation_key);

-- An uncertain link becomes a nearby conversation.
INSERT INTO nearby (
    commit_key, conversation_key, repository_key, hint, confidence, files, message_numbers, created_at)
SELECT commit_key, conversation_key, repository_key, iif(message_numbers = '[]', 'follow-up', 'unproven'),
    confidence, (SELECT json_group_array(path) FROM link_files WHERE link_key = links.key),
    message_numbers, created_at
FROM links
WHERE uncertain;
DELETE FROM link_files WHERE link_key IN (SELECT key FROM links WHERE uncertain);
DELETE FROM links WHERE uncertain;
ALTER TABLE links DROP COLUMN uncertain;

CREATE INDEX renamed_files ON commit_files (old_path) WHERE old_path NOT NULL;

DROP INDEX prompts_by_digest;
CREATE INDEX prompts_by_digest ON messages (digest) WHERE role IN ('user', 'notice');
