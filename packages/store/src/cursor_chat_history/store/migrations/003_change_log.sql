CREATE TABLE changes (
    position INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    kind VARCHAR NOT NULL,
    key INTEGER NOT NULL,
    repository_key INTEGER,
    since INTEGER
);
CREATE INDEX changes_by_kind ON changes (kind, repository_key, position);

CREATE TABLE consumers (
    name VARCHAR NOT NULL,
    position INTEGER NOT NULL,
    PRIMARY KEY (name)
) WITHOUT ROWID;

-- The work that flags stood for goes into the log.
INSERT INTO changes (kind, key, since)
SELECT 'conversation', key, coalesce(unlinked_since, updated_at) FROM conversations
WHERE unlinked_since NOT NULL OR unobserved;
INSERT INTO changes (kind, key, repository_key)
SELECT 'commit', commit_key, repository_key FROM repository_commits WHERE unlinked;
INSERT INTO changes (kind, key)
SELECT 'observation', key FROM observations WHERE NOT announced;

DROP INDEX conversations_to_link;
DROP INDEX conversations_to_observe;
DROP INDEX commits_to_link;
DROP INDEX observations_to_announce;
ALTER TABLE conversations DROP COLUMN unlinked_since;
ALTER TABLE conversations DROP COLUMN unobserved;
ALTER TABLE repository_commits DROP COLUMN unlinked;
ALTER TABLE observations DROP COLUMN announced;

ALTER TABLE conversations ADD COLUMN format VARCHAR DEFAULT 'jsonl' NOT NULL;
UPDATE conversations SET format = 'modern' WHERE source = 'cursor-editor';
UPDATE conversations SET format = 'legacy' WHERE source = 'cursor-chat-tabs';

ALTER TABLE source_entries ADD COLUMN resume_point VARCHAR;

ALTER TABLE timeline_settings RENAME TO publishing_settings;
ALTER TABLE retired_rows RENAME TO retired_observations;
ALTER TABLE timeline_backlog RENAME TO stale_folders;
ALTER TABLE stale_folders RENAME COLUMN duty TO need;

-- Lists become JSON. These had spaces between their items.
UPDATE links SET message_numbers = '[' || replace(message_numbers, ' ', ',') || ']';
UPDATE commits SET parents = iif(parents = '', '[]', '["' || replace(parents, ' ', '","') || '"]');
UPDATE repositories SET tips = iif(tips = '', '[]', '["' || replace(tips, ' ', '","') || '"]');

ALTER TABLE edits RENAME COLUMN added_checksums TO old_added;
ALTER TABLE edits RENAME COLUMN removed_checksums TO old_removed;
ALTER TABLE edits ADD COLUMN added_checksums VARCHAR DEFAULT '[]' NOT NULL;
ALTER TABLE edits ADD COLUMN removed_checksums VARCHAR DEFAULT '[]' NOT NULL;
UPDATE edits SET added_checksums = '["' || replace(old_added, ' ', '","') || '"]' WHERE old_added != '';
UPDATE edits SET removed_checksums = '["' || replace(old_removed, ' ', '","') || '"]' WHERE old_removed != '';
ALTER TABLE edits DROP COLUMN old_added;
ALTER TABLE edits DROP COLUMN old_removed;

-- These had a line for each item. U+FFFF marks the breaks while the rest is quoted.
UPDATE publishing_settings SET excludes = iif(
    excludes = '', '[]',
    '[' || replace(json_quote(replace(excludes, char(10), char(65535))), char(65535), '","') || ']'
);
UPDATE sources SET problems = iif(
    problems = '', '[]',
    '[' || replace(json_quote(replace(problems, char(10), char(65535))), char(65535), '","') || ']'
);
