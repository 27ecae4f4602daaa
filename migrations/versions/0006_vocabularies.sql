CREATE TABLE term (
    -- The start of its vocabulary's SHA-256, as a number.
    source bigint NOT NULL,
    id bigint NOT NULL,
    vocabulary text NOT NULL,
    code text COLLATE "C" NOT NULL,
    name text NOT NULL,
    domain text NOT NULL,
    standard boolean NOT NULL,
    retired boolean NOT NULL,
    synonyms text[] NOT NULL,
    maps_to bigint[] NOT NULL,
    maps_to_value bigint[] NOT NULL,
    PRIMARY KEY (source, id)
);
COMMENT ON TABLE term IS 'The terms of each version of a vocabulary.';
CREATE INDEX term_by_code ON term (source, code);

CREATE TABLE term_word (
    source bigint NOT NULL,
    word text COLLATE "C" NOT NULL,
    length smallint NOT NULL,
    domain text NOT NULL,
    total integer NOT NULL,
    terms bigint[] NOT NULL,
    PRIMARY KEY (source, word, length, domain)
);
COMMENT ON TABLE term_word IS 'The terms that have a word in a name of this length. Length 0 is for whole names.';

CREATE TRIGGER only_grows BEFORE UPDATE OR DELETE OR TRUNCATE ON term EXECUTE FUNCTION refuse_change();
CREATE TRIGGER only_grows BEFORE UPDATE OR DELETE OR TRUNCATE ON term_word EXECUTE FUNCTION refuse_change();
