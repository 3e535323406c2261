ALTER TABLE sources ADD COLUMN bookmark VARCHAR;
ALTER TABLE sources ADD COLUMN glancing_since INTEGER;
