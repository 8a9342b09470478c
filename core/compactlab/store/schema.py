"""The tables. A released migration never changes: add another below it. BLOB columns hold JSON (packing.py)."""

from sqlite_utils import Database, Migrations

migrations = Migrations("compactlab")


@migrations()
def create_tables(db: Database) -> None:
    db.executescript(
        """
        CREATE TABLE settings (key TEXT PRIMARY KEY, value BLOB NOT NULL);

        CREATE TABLE policies (name BLOB PRIMARY KEY, policy BLOB NOT NULL, updated TEXT NOT NULL);

        CREATE TABLE models (
            name BLOB PRIMARY KEY,
            label BLOB NOT NULL,
            endpoint BLOB NOT NULL,
            prices BLOB NOT NULL,
            counted INTEGER NOT NULL DEFAULT 0,
            reported INTEGER NOT NULL DEFAULT 0,
            overhead INTEGER NOT NULL DEFAULT 0
        );

        -- AUTOINCREMENT keeps a deleted id from naming another conversation in a tab that is still open.
        CREATE TABLE conversations (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            digest TEXT UNIQUE,
            title BLOB NOT NULL,
            source BLOB NOT NULL,
            synthetic INTEGER NOT NULL,
            recorded INTEGER NOT NULL,
            length INTEGER NOT NULL,
            revision INTEGER NOT NULL DEFAULT 0,
            updated TEXT NOT NULL
        );
        CREATE INDEX conversations_by_age ON conversations (updated DESC, id);

        -- The bulky columns stand apart, so that a listing reads none of them and a search only its own.
        CREATE TABLE contents (
            id INTEGER PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
            tools BLOB NOT NULL,
            probes BLOB NOT NULL,
            notes BLOB NOT NULL,
            messages BLOB NOT NULL
        );
        CREATE TABLE search (id INTEGER PRIMARY KEY REFERENCES conversations ON DELETE CASCADE, words BLOB NOT NULL);

        CREATE TABLE chat_states (
            id INTEGER PRIMARY KEY,
            conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
            state BLOB NOT NULL
        );
        CREATE INDEX chat_states_by_conversation ON chat_states (conversation);

        CREATE TABLE chat_requests (
            conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
            position INTEGER NOT NULL,
            log BLOB NOT NULL,
            PRIMARY KEY (conversation, position)
        );

        CREATE TABLE replies (request TEXT PRIMARY KEY, reply BLOB NOT NULL, created TEXT NOT NULL);

        CREATE TABLE results (
            kind TEXT NOT NULL,
            key BLOB NOT NULL,
            conversation INTEGER REFERENCES conversations ON DELETE CASCADE,
            value BLOB NOT NULL,
            PRIMARY KEY (kind, key)
        );
        CREATE INDEX results_by_conversation ON results (conversation);

        CREATE TABLE runs (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            kind TEXT NOT NULL,
            name BLOB NOT NULL,
            status TEXT NOT NULL,
            created TEXT NOT NULL,
            spec BLOB NOT NULL,
            result BLOB NOT NULL
        );
        """
    )


@migrations()
def keep_token_scale(db: Database) -> None:
    db.execute("ALTER TABLE models ADD COLUMN scale REAL NOT NULL DEFAULT 1")
    for name, counted, reported in db.execute("SELECT name, counted, reported FROM models WHERE counted").fetchall():
        db.execute("UPDATE models SET scale = ? WHERE name = ?", [round(reported / counted, 2), name])


@migrations()
def link_replies_to_conversations(db: Database) -> None:
    db.execute(
        "CREATE TABLE reply_origins (request TEXT PRIMARY KEY REFERENCES replies ON DELETE CASCADE, "
        "digest TEXT NOT NULL)"
    )
    # A recorded chat's digest changes with each message. These are the ones that runs and replies know it by.
    db.execute(
        "CREATE TABLE past_digests (conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE, "
        "digest TEXT NOT NULL, PRIMARY KEY (conversation, digest))"
    )


@migrations()
def keep_named_prompts(db: Database) -> None:
    db.execute(
        "CREATE TABLE prompts (name BLOB NOT NULL, version INTEGER NOT NULL, text BLOB NOT NULL, "
        "created TEXT NOT NULL, PRIMARY KEY (name, version))"
    )
