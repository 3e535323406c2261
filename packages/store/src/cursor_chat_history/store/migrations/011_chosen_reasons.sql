CREATE TABLE chosen_reasons (
    "key" INTEGER NOT NULL,
    conversation_key INTEGER,
    repository_key INTEGER,
    about VARCHAR NOT NULL,
    commit_message VARCHAR NOT NULL,
    lines VARCHAR NOT NULL,
    passages VARCHAR NOT NULL,
    PRIMARY KEY ("key"),
    FOREIGN KEY(conversation_key) REFERENCES conversations ("key") ON DELETE CASCADE,
    FOREIGN KEY(repository_key) REFERENCES repositories ("key") ON DELETE CASCADE
);
CREATE INDEX ix_chosen_reasons_about ON chosen_reasons (about);
