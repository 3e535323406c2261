ALTER TABLE messages ADD COLUMN saw_private BOOLEAN DEFAULT 0 NOT NULL;
UPDATE messages SET saw_private = 1
WHERE instr(text, '[private]') OR instr(output, '[private]')
OR id IN (SELECT message_id FROM edits WHERE instr(added, '[private]') OR instr(removed, '[private]'));

CREATE TABLE message_folders (
    message_id INTEGER NOT NULL,
    file_key INTEGER NOT NULL,
    PRIMARY KEY (message_id, file_key)
) WITHOUT ROWID;

ALTER TABLE repositories ADD COLUMN origin VARCHAR;
UPDATE repositories SET refs_stamp = NULL;

ALTER TABLE withheld ADD COLUMN conversation_id VARCHAR;
ALTER TABLE withheld ADD COLUMN is_withheld BOOLEAN DEFAULT 1 NOT NULL;
ALTER TABLE withheld ADD COLUMN chosen_at INTEGER DEFAULT 0 NOT NULL;
CREATE INDEX ix_withheld_conversation_id ON withheld (conversation_id);

CREATE TABLE lifted_exclusions (
    kind VARCHAR NOT NULL,
    name VARCHAR NOT NULL,
    PRIMARY KEY (kind, name)
) WITHOUT ROWID;

CREATE TABLE own_identities (
    identity VARCHAR NOT NULL,
    PRIMARY KEY (identity)
) WITHOUT ROWID;
