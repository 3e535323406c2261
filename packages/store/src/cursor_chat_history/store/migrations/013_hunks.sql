ALTER TABLE edits ADD COLUMN hunks VARCHAR;
ALTER TABLE messages ADD COLUMN refused BOOLEAN DEFAULT 0 NOT NULL;
ALTER TABLE messages ADD COLUMN arguments VARCHAR;

-- Claude Code's refusals can be told from what is stored, even where it has since deleted the transcript.
UPDATE messages SET refused = 1 WHERE failed AND tool_kind != 'plan' AND output GLOB 'The user doesn''t want to*';

-- The rest is only in the agents' own files, so the next sync reads those again.
UPDATE conversations SET copy_afresh = 1;
UPDATE sources SET stamp = '', bookmark = NULL;
UPDATE source_entries SET fingerprint = '', resume_point = NULL;
