CREATE TABLE recall_settings (
    repository_key INTEGER NOT NULL,
    enabled BOOLEAN NOT NULL,
    with_shared BOOLEAN NOT NULL,
    rules_version INTEGER NOT NULL,
    PRIMARY KEY (repository_key),
    FOREIGN KEY(repository_key) REFERENCES repositories ("key") ON DELETE CASCADE
);

CREATE TABLE recall_answers (
    "key" INTEGER NOT NULL,
    repository_key INTEGER NOT NULL,
    path VARCHAR NOT NULL,
    conversation_key INTEGER,
    message_number INTEGER NOT NULL,
    part_key INTEGER,
    time INTEGER NOT NULL,
    checksums VARCHAR NOT NULL,
    quotes VARCHAR NOT NULL,
    PRIMARY KEY ("key"),
    FOREIGN KEY(repository_key) REFERENCES repositories ("key") ON DELETE CASCADE,
    FOREIGN KEY(conversation_key) REFERENCES conversations ("key") ON DELETE CASCADE,
    FOREIGN KEY(part_key) REFERENCES shared_parts ("key") ON DELETE CASCADE
);
CREATE INDEX answers_by_file ON recall_answers (repository_key, path);
CREATE INDEX ix_recall_answers_conversation_key ON recall_answers (conversation_key);
CREATE INDEX ix_recall_answers_part_key ON recall_answers (part_key);
