-- The columns are those of a reader's batches, in their order.
SET LOCAL work_mem = '48MB';
SET LOCAL jit = off;
CREATE TEMPORARY TABLE staged_terms (
    id bigint, vocabulary text, code text, name text, domain text, standard boolean, retired boolean
) ON COMMIT DROP;
CREATE TEMPORARY TABLE staged_names (
    term bigint, name text, key text COLLATE "C", words text COLLATE "C", synonym boolean
) ON COMMIT DROP;
CREATE TEMPORARY TABLE staged_relations (term bigint, target bigint, relation text) ON COMMIT DROP
