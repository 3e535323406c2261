CREATE TABLE repositories (
    key INTEGER NOT NULL,
    git_dir VARCHAR NOT NULL,
    top VARCHAR NOT NULL,
    followed BOOLEAN DEFAULT 0 NOT NULL,
    refs_stamp VARCHAR,
    tips VARCHAR NOT NULL,
    recorded_since INTEGER,
    PRIMARY KEY (key),
    UNIQUE (git_dir)
);

CREATE TABLE conversations (
    key INTEGER NOT NULL,
    conversation_id VARCHAR NOT NULL,
    bare_id VARCHAR NOT NULL,
    agent VARCHAR NOT NULL,
    workspace_root VARCHAR,
    project_name VARCHAR,
    repository_key INTEGER,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    times_inferred BOOLEAN DEFAULT 0 NOT NULL,
    message_count INTEGER DEFAULT 0 NOT NULL,
    prompt_count INTEGER DEFAULT 0 NOT NULL,
    reply_count INTEGER DEFAULT 0 NOT NULL,
    tool_call_count INTEGER DEFAULT 0 NOT NULL,
    code_block_count INTEGER DEFAULT 0 NOT NULL,
    edit_count INTEGER DEFAULT 0 NOT NULL,
    file_count INTEGER DEFAULT 0 NOT NULL,
    size INTEGER DEFAULT 0 NOT NULL,
    sounds_solved BOOLEAN DEFAULT 0 NOT NULL,
    sounds_stuck BOOLEAN DEFAULT 0 NOT NULL,
    inherited_count INTEGER DEFAULT 0 NOT NULL,
    source VARCHAR,
    source_richness INTEGER DEFAULT 0 NOT NULL,
    source_missing BOOLEAN DEFAULT 0 NOT NULL,
    unlinked_since INTEGER,
    unobserved BOOLEAN DEFAULT 0 NOT NULL,
    observed_until INTEGER,
    observed_count INTEGER DEFAULT 0 NOT NULL,
    turn_ended_at INTEGER,
    last_hook_event VARCHAR,
    branch VARCHAR,
    model VARCHAR,
    title VARCHAR,
    first_message VARCHAR,
    summary VARCHAR,
    closing_words VARCHAR,
    ai_summary VARCHAR,
    searchable_text VARCHAR,
    extra_terms VARCHAR,
    PRIMARY KEY (key),
    UNIQUE (conversation_id),
    FOREIGN KEY(repository_key) REFERENCES repositories (key)
);
CREATE INDEX conversations_to_link ON conversations (unlinked_since) WHERE unlinked_since IS NOT NULL;
CREATE INDEX conversations_to_observe ON conversations (unobserved) WHERE unobserved;
CREATE INDEX ix_conversations_bare_id ON conversations (bare_id);
CREATE INDEX ix_conversations_created_at ON conversations (created_at);
CREATE INDEX ix_conversations_project_name ON conversations (project_name);
CREATE INDEX ix_conversations_repository_key ON conversations (repository_key);
CREATE INDEX ix_conversations_updated_at ON conversations (updated_at);
CREATE INDEX ix_conversations_workspace_root ON conversations (workspace_root);

CREATE TABLE messages (
    id INTEGER NOT NULL,
    digest INTEGER NOT NULL,
    role VARCHAR NOT NULL,
    time INTEGER NOT NULL,
    time_inferred BOOLEAN NOT NULL,
    tool VARCHAR,
    tool_kind VARCHAR,
    failed BOOLEAN NOT NULL,
    subagent VARCHAR,
    text VARCHAR NOT NULL,
    extra_terms VARCHAR,
    output VARCHAR,
    PRIMARY KEY (id)
);
CREATE INDEX prompts_by_digest ON messages (digest) WHERE role = 'user';

CREATE TABLE code_blocks (
    message_id INTEGER NOT NULL,
    position INTEGER NOT NULL,
    language VARCHAR NOT NULL,
    size INTEGER NOT NULL,
    PRIMARY KEY (message_id, position)
) WITHOUT ROWID;

CREATE TABLE files (
    key INTEGER NOT NULL,
    location VARCHAR NOT NULL,
    name VARCHAR NOT NULL,
    placed BOOLEAN DEFAULT 0 NOT NULL,
    repository_key INTEGER,
    checkout VARCHAR,
    path VARCHAR,
    PRIMARY KEY (key),
    UNIQUE (location),
    FOREIGN KEY(repository_key) REFERENCES repositories (key)
);
CREATE INDEX files_by_path ON files (path, repository_key);
CREATE INDEX files_to_place ON files (placed) WHERE NOT placed;
CREATE INDEX ix_files_name ON files (name);
CREATE INDEX ix_files_repository_key ON files (repository_key);

CREATE TABLE conversation_files (
    conversation_key INTEGER NOT NULL,
    file_key INTEGER NOT NULL,
    kind VARCHAR NOT NULL,
    mentions INTEGER NOT NULL,
    PRIMARY KEY (conversation_key, file_key, kind),
    FOREIGN KEY(conversation_key) REFERENCES conversations (key) ON DELETE CASCADE,
    FOREIGN KEY(file_key) REFERENCES files (key)
) WITHOUT ROWID;
CREATE INDEX ix_conversation_files_file_key ON conversation_files (file_key);

CREATE TABLE touches (
    message_id INTEGER NOT NULL,
    file_key INTEGER NOT NULL,
    kind VARCHAR NOT NULL,
    PRIMARY KEY (message_id, file_key, kind)
) WITHOUT ROWID;

CREATE TABLE edits (
    key INTEGER NOT NULL,
    conversation_key INTEGER NOT NULL,
    message_id INTEGER,
    file_key INTEGER NOT NULL,
    time INTEGER NOT NULL,
    undated BOOLEAN NOT NULL,
    action VARCHAR NOT NULL,
    added VARCHAR NOT NULL,
    removed VARCHAR NOT NULL,
    PRIMARY KEY (key),
    FOREIGN KEY(conversation_key) REFERENCES conversations (key) ON DELETE CASCADE,
    FOREIGN KEY(file_key) REFERENCES files (key)
);
CREATE INDEX edits_by_conversation ON edits (conversation_key, message_id, file_key);
CREATE INDEX edits_by_file ON edits (file_key, time);

CREATE TABLE commit_claims (
    key INTEGER NOT NULL,
    conversation_key INTEGER NOT NULL,
    message_id INTEGER,
    folder_key INTEGER,
    started_at INTEGER NOT NULL,
    ended_at INTEGER NOT NULL,
    hash VARCHAR,
    subject VARCHAR,
    PRIMARY KEY (key),
    FOREIGN KEY(conversation_key) REFERENCES conversations (key) ON DELETE CASCADE,
    FOREIGN KEY(folder_key) REFERENCES files (key)
);
CREATE INDEX ix_commit_claims_conversation_key ON commit_claims (conversation_key);
CREATE INDEX ix_commit_claims_ended_at ON commit_claims (ended_at);
CREATE INDEX ix_commit_claims_folder_key ON commit_claims (folder_key);
CREATE INDEX ix_commit_claims_hash ON commit_claims (hash);

CREATE TABLE commits (
    key INTEGER NOT NULL,
    commit_hash VARCHAR NOT NULL,
    repo_path VARCHAR NOT NULL,
    branch VARCHAR,
    author VARCHAR NOT NULL,
    parents VARCHAR NOT NULL,
    authored_at INTEGER NOT NULL,
    committed_at INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    message VARCHAR NOT NULL,
    PRIMARY KEY (key),
    UNIQUE (commit_hash)
);
CREATE INDEX ix_commits_authored_at ON commits (authored_at);

CREATE TABLE repository_commits (
    commit_key INTEGER NOT NULL,
    repository_key INTEGER NOT NULL,
    committed_at INTEGER NOT NULL,
    reachable BOOLEAN NOT NULL,
    unlinked BOOLEAN NOT NULL,
    PRIMARY KEY (commit_key, repository_key),
    FOREIGN KEY(commit_key) REFERENCES commits (key) ON DELETE CASCADE,
    FOREIGN KEY(repository_key) REFERENCES repositories (key) ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX commits_by_time ON repository_commits (repository_key, committed_at);
CREATE INDEX commits_to_link ON repository_commits (repository_key) WHERE unlinked;

CREATE TABLE commit_files (
    commit_key INTEGER NOT NULL,
    path VARCHAR NOT NULL,
    status VARCHAR NOT NULL,
    old_path VARCHAR,
    PRIMARY KEY (commit_key, path),
    FOREIGN KEY(commit_key) REFERENCES commits (key) ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX ix_commit_files_path ON commit_files (path);

CREATE TABLE rewrites (
    old_hash VARCHAR NOT NULL,
    new_hash VARCHAR NOT NULL,
    PRIMARY KEY (old_hash, new_hash)
) WITHOUT ROWID;
CREATE INDEX ix_rewrites_new_hash ON rewrites (new_hash);

CREATE TABLE links (
    key INTEGER NOT NULL,
    conversation_key INTEGER NOT NULL,
    commit_key INTEGER NOT NULL,
    repository_key INTEGER,
    status VARCHAR NOT NULL,
    confidence FLOAT NOT NULL,
    evidence VARCHAR NOT NULL,
    matched_lines INTEGER DEFAULT 0 NOT NULL,
    total_lines INTEGER DEFAULT 0 NOT NULL,
    uncertain BOOLEAN DEFAULT 0 NOT NULL,
    message_numbers VARCHAR NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (key),
    UNIQUE (conversation_key, commit_key),
    FOREIGN KEY(conversation_key) REFERENCES conversations (key) ON DELETE CASCADE,
    FOREIGN KEY(commit_key) REFERENCES commits (key) ON DELETE CASCADE,
    FOREIGN KEY(repository_key) REFERENCES repositories (key)
);
CREATE INDEX ix_links_commit_key ON links (commit_key);

CREATE TABLE link_files (
    link_key INTEGER NOT NULL,
    path VARCHAR NOT NULL,
    PRIMARY KEY (link_key, path),
    FOREIGN KEY(link_key) REFERENCES links (key) ON DELETE CASCADE
) WITHOUT ROWID;

CREATE TABLE link_removals (
    commit_key INTEGER NOT NULL,
    conversation_key INTEGER NOT NULL,
    PRIMARY KEY (commit_key, conversation_key),
    FOREIGN KEY(commit_key) REFERENCES commits (key) ON DELETE CASCADE,
    FOREIGN KEY(conversation_key) REFERENCES conversations (key) ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX ix_link_removals_conversation_key ON link_removals (conversation_key);

CREATE TABLE observations (
    key INTEGER NOT NULL,
    conversation_key INTEGER NOT NULL,
    time INTEGER NOT NULL,
    local_time VARCHAR NOT NULL,
    type VARCHAR NOT NULL,
    title VARCHAR NOT NULL,
    announced BOOLEAN DEFAULT 0 NOT NULL,
    PRIMARY KEY (key),
    FOREIGN KEY(conversation_key) REFERENCES conversations (key) ON DELETE CASCADE
);
CREATE INDEX ix_observations_conversation_key ON observations (conversation_key);
CREATE INDEX observations_to_announce ON observations (announced) WHERE NOT announced;

CREATE TABLE observation_files (
    observation_key INTEGER NOT NULL,
    file_key INTEGER NOT NULL,
    modified BOOLEAN NOT NULL,
    PRIMARY KEY (observation_key, file_key),
    FOREIGN KEY(observation_key) REFERENCES observations (key) ON DELETE CASCADE,
    FOREIGN KEY(file_key) REFERENCES files (key)
) WITHOUT ROWID;
CREATE INDEX ix_observation_files_file_key ON observation_files (file_key);

CREATE TABLE timeline_settings (
    repository_key INTEGER NOT NULL,
    enabled BOOLEAN,
    file_name VARCHAR NOT NULL,
    excludes VARCHAR NOT NULL,
    since INTEGER,
    PRIMARY KEY (repository_key),
    FOREIGN KEY(repository_key) REFERENCES repositories (key) ON DELETE CASCADE
);

CREATE TABLE sources (
    name VARCHAR NOT NULL,
    stamp VARCHAR NOT NULL,
    read_at INTEGER NOT NULL,
    problems VARCHAR NOT NULL,
    skipped VARCHAR NOT NULL,
    PRIMARY KEY (name)
);

CREATE TABLE source_entries (
    source VARCHAR NOT NULL,
    conversation_id VARCHAR NOT NULL,
    fingerprint VARCHAR NOT NULL,
    message_count INTEGER NOT NULL,
    skipped VARCHAR NOT NULL,
    read_at INTEGER NOT NULL,
    PRIMARY KEY (source, conversation_id)
) WITHOUT ROWID;
CREATE INDEX ix_source_entries_conversation_id ON source_entries (conversation_id);

CREATE TABLE exclusions (
    kind VARCHAR NOT NULL,
    name VARCHAR NOT NULL,
    PRIMARY KEY (kind, name)
);

CREATE VIRTUAL TABLE message_search USING fts5(
    text, extra_terms,
    content = 'messages', content_rowid = 'id', columnsize = 0,
    tokenize = 'porter unicode61 remove_diacritics 2'
);
INSERT INTO message_search (message_search, rank) VALUES ('hashsize', 8388608);
INSERT INTO message_search (message_search, rank) VALUES ('automerge', 12);
INSERT INTO message_search (message_search, rank) VALUES ('crisismerge', 32);

CREATE VIRTUAL TABLE conversation_search USING fts5(
    title, ai_summary, searchable_text, extra_terms,
    content = 'conversations', content_rowid = 'key', columnsize = 0,
    tokenize = 'porter unicode61 remove_diacritics 2'
);
