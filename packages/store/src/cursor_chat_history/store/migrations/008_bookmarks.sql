ALTER TABLE sources ADD COLUMN bookmark VARCHAR;
ALTER TABLE sources ADD COLUMN glancing_since INTEGER;

CREATE INDEX undated_edits ON edits (conversation_key) WHERE undated;
