CREATE TABLE piece (
    sha256 bytea PRIMARY KEY,
    data bytea NOT NULL
);
COMMENT ON TABLE piece IS 'One column of a large block, or a stretch of a large file. Equal ones are stored once.';
ALTER TABLE piece ALTER COLUMN data SET STORAGE EXTERNAL;

CREATE TABLE block_piece (
    node_id text NOT NULL,
    part text NOT NULL,
    start bigint NOT NULL,
    position integer NOT NULL,
    name text NOT NULL,
    -- This is what keeps a piece for as long as any record needs it.
    sha256 bytea NOT NULL REFERENCES piece,
    PRIMARY KEY (node_id, part, start, position),
    FOREIGN KEY (node_id, part, start) REFERENCES block ON DELETE CASCADE
);
COMMENT ON TABLE block_piece IS 'What a block with no data of its own is made of.';
CREATE INDEX ix_block_piece_sha256 ON block_piece (sha256);

CREATE TRIGGER only_grows BEFORE UPDATE OR TRUNCATE ON piece EXECUTE FUNCTION refuse_change();
CREATE TRIGGER only_grows BEFORE UPDATE OR TRUNCATE ON block_piece EXECUTE FUNCTION refuse_change();
CREATE TRIGGER only_erased AFTER DELETE ON block_piece REFERENCING OLD TABLE AS gone EXECUTE FUNCTION require_erasure();
