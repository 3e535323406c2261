CREATE TABLE shared_notes (
    "key" INTEGER NOT NULL,
    repository_key INTEGER NOT NULL,
    ref VARCHAR NOT NULL,
    commit_hash VARCHAR NOT NULL,
    blob VARCHAR NOT NULL,
    shared_by VARCHAR NOT NULL,
    problem VARCHAR,
    PRIMARY KEY ("key"),
    UNIQUE (repository_key, ref, commit_hash),
    FOREIGN KEY(repository_key) REFERENCES repositories ("key") ON DELETE CASCADE
);

CREATE TABLE shared_parts (
    "key" INTEGER NOT NULL,
    note_key INTEGER NOT NULL,
    conversation_id VARCHAR NOT NULL,
    agent VARCHAR NOT NULL,
    path VARCHAR NOT NULL,
    time INTEGER NOT NULL,
    checksums VARCHAR NOT NULL,
    is_moved BOOLEAN NOT NULL,
    PRIMARY KEY ("key"),
    FOREIGN KEY(note_key) REFERENCES shared_notes ("key") ON DELETE CASCADE
);
CREATE INDEX ix_shared_parts_note_key ON shared_parts (note_key);
CREATE INDEX ix_shared_parts_conversation_id ON shared_parts (conversation_id);
CREATE INDEX ix_shared_parts_time ON shared_parts (time);
CREATE INDEX ix_shared_parts_path ON shared_parts (path);

CREATE TABLE shared_quotes (
    "key" INTEGER NOT NULL,
    part_key INTEGER NOT NULL,
    speaker VARCHAR NOT NULL,
    message_number INTEGER NOT NULL,
    text VARCHAR NOT NULL,
    extra_terms VARCHAR,
    PRIMARY KEY ("key"),
    FOREIGN KEY(part_key) REFERENCES shared_parts ("key") ON DELETE CASCADE
);
CREATE INDEX ix_shared_quotes_part_key ON shared_quotes (part_key);

CREATE VIRTUAL TABLE shared_search USING fts5(
    text, extra_terms,
    content = 'shared_quotes', content_rowid = 'key',
    tokenize = 'porter unicode61 remove_diacritics 2'
);
CREATE TRIGGER shared_quote_added AFTER INSERT ON shared_quotes BEGIN
    INSERT INTO shared_search (rowid, text, extra_terms) VALUES (new.key, new.text, new.extra_terms);
END;
CREATE TRIGGER shared_quote_deleted AFTER DELETE ON shared_quotes BEGIN
    INSERT INTO shared_search (shared_search, rowid, text, extra_terms)
    VALUES ('delete', old.key, old.text, old.extra_terms);
END;
CREATE TRIGGER shared_quote_changed AFTER UPDATE ON shared_quotes BEGIN
    INSERT INTO shared_search (shared_search, rowid, text, extra_terms)
    VALUES ('delete', old.key, old.text, old.extra_terms);
    INSERT INTO shared_search (rowid, text, extra_terms) VALUES (new.key, new.text, new.extra_terms);
END;

CREATE TABLE withheld (
    name VARCHAR NOT NULL,
    PRIMARY KEY (name)
) WITHOUT ROWID;
