ALTER TABLE repositories ADD COLUMN birthmark VARCHAR;

ALTER TABLE conversations ADD COLUMN copy_afresh BOOLEAN DEFAULT 0 NOT NULL;

ALTER TABLE messages ADD COLUMN position INTEGER DEFAULT 0 NOT NULL;
ALTER TABLE messages ADD COLUMN undone BOOLEAN DEFAULT 0 NOT NULL;
UPDATE messages SET position = id;
CREATE INDEX ix_messages_position ON messages (position);

ALTER TABLE observations ADD COLUMN message_id INTEGER;
UPDATE observations SET message_id = (
    SELECT max(id) FROM messages
    WHERE id BETWEEN conversation_key << 24 AND (conversation_key << 24) + 16777215
    AND messages.time <= observations.time
);

ALTER TABLE edits ADD COLUMN added_checksums VARCHAR DEFAULT '' NOT NULL;
ALTER TABLE edits ADD COLUMN removed_checksums VARCHAR DEFAULT '' NOT NULL;
ALTER TABLE edits ADD COLUMN observation_key INTEGER;
UPDATE edits SET observation_key = (
    SELECT min(observations.key) FROM observations
    CROSS JOIN observation_files ON observation_key = observations.key
    WHERE observations.conversation_key = edits.conversation_key
    AND observations.time >= edits.time
    AND observation_files.file_key = edits.file_key
);
CREATE INDEX ix_edits_observation_key ON edits (observation_key);

ALTER TABLE timeline_settings ADD COLUMN whole_history BOOLEAN DEFAULT 0 NOT NULL;
UPDATE timeline_settings SET whole_history = 1, since = strftime('%s', 'now') * 1000 WHERE since IS NULL;

CREATE TABLE visits (
    conversation_key INTEGER NOT NULL,
    location VARCHAR NOT NULL,
    PRIMARY KEY (conversation_key, location),
    FOREIGN KEY(conversation_key) REFERENCES conversations (key) ON DELETE CASCADE
) WITHOUT ROWID;

CREATE TABLE former_places (
    key INTEGER NOT NULL,
    repository_key INTEGER NOT NULL,
    folder VARCHAR NOT NULL,
    left_at INTEGER NOT NULL,
    PRIMARY KEY (key),
    UNIQUE (repository_key, folder),
    FOREIGN KEY(repository_key) REFERENCES repositories (key) ON DELETE CASCADE
);

CREATE TABLE former_place_users (
    conversation_key INTEGER NOT NULL,
    place_key INTEGER NOT NULL,
    PRIMARY KEY (conversation_key, place_key),
    FOREIGN KEY(conversation_key) REFERENCES conversations (key) ON DELETE CASCADE,
    FOREIGN KEY(place_key) REFERENCES former_places (key) ON DELETE CASCADE
) WITHOUT ROWID;

CREATE TABLE kept_out (
    conversation_id VARCHAR NOT NULL,
    project VARCHAR NOT NULL,
    PRIMARY KEY (conversation_id, project)
) WITHOUT ROWID;

CREATE TABLE retired_rows (
    digest VARCHAR NOT NULL,
    PRIMARY KEY (digest)
) WITHOUT ROWID;

CREATE TABLE timeline_backlog (
    repository_key INTEGER NOT NULL,
    checkout VARCHAR NOT NULL,
    folder VARCHAR NOT NULL,
    duty INTEGER NOT NULL,
    PRIMARY KEY (repository_key, checkout, folder),
    FOREIGN KEY(repository_key) REFERENCES repositories (key) ON DELETE CASCADE
) WITHOUT ROWID;

CREATE TABLE leftovers (
    conversation_id VARCHAR NOT NULL,
    in_free_pages BOOLEAN DEFAULT 1 NOT NULL,
    PRIMARY KEY (conversation_id)
) WITHOUT ROWID;

CREATE TABLE rule_versions (
    name VARCHAR NOT NULL,
    version INTEGER NOT NULL,
    PRIMARY KEY (name)
) WITHOUT ROWID;

-- Read every source again: rewinds and visits were not recorded before.
UPDATE sources SET stamp = '';
UPDATE source_entries SET fingerprint = '';
