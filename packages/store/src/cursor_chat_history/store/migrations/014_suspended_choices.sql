CREATE TABLE suspended_choices (
    conversation_id VARCHAR NOT NULL,
    commit_hash VARCHAR NOT NULL,
    is_linked BOOLEAN NOT NULL,
    confidence FLOAT NOT NULL,
    PRIMARY KEY (conversation_id, commit_hash)
) WITHOUT ROWID;
