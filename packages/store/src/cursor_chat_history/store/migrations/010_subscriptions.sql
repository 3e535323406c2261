-- A row of `consumers` becomes a subscription. Another tool's row is left with no kinds, which keeps every
-- change for it until it says which it wants.
ALTER TABLE consumers ADD COLUMN kinds VARCHAR DEFAULT '[]' NOT NULL;
ALTER TABLE consumers ADD COLUMN repository_key INTEGER REFERENCES repositories ("key") ON DELETE CASCADE;

-- A consumer that has never advanced has no row yet, and is at the start of the log. The first three are
-- always on, so a new store keeps their changes from its first write.
WITH ours (name, kinds, repository_key) AS (
    VALUES
        ('scheduling', '["conversation", "placement", "commit"]', NULL),
        ('observing', '["conversation", "conversation in mid-turn"]', NULL),
        ('publishing', '["observation"]', NULL)
    UNION ALL
    SELECT 'linking ' || "key", '["commit to link", "commit to link again"]', "key"
    FROM repositories WHERE followed
    UNION ALL
    SELECT 'recalling', '["conversation", "placement", "links", "shared"]', NULL
    WHERE EXISTS (SELECT 1 FROM recall_settings WHERE enabled)
    UNION ALL
    SELECT 'embedding', '["conversation", "conversation to embed"]', NULL
    WHERE EXISTS (SELECT 1 FROM meaning_settings)
)
REPLACE INTO consumers (name, position, kinds, repository_key)
SELECT name, coalesce(position, 0), ours.kinds, ours.repository_key FROM ours LEFT JOIN consumers USING (name);

-- These are of features that were turned off, and of repositories that are no longer followed.
DELETE FROM consumers
WHERE kinds = '[]'
AND (name IN ('recalling', 'embedding') OR name = 'linking ' || CAST(substr(name, 9) AS INTEGER));
