CREATE TABLE meaning_settings (
    model_folder VARCHAR NOT NULL,
    model_stamp VARCHAR NOT NULL,
    PRIMARY KEY (model_folder)
);

CREATE TABLE meanings (
    "key" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    conversation_key INTEGER NOT NULL,
    message_id INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    vectors BLOB NOT NULL,
    FOREIGN KEY(conversation_key) REFERENCES conversations ("key") ON DELETE CASCADE,
    UNIQUE (message_id)
);
CREATE INDEX ix_meanings_conversation_key ON meanings (conversation_key);

CREATE VIRTUAL TABLE message_words USING fts5vocab(message_search, row);
