"""The SSSOM terms that memory tells apart, and Harmolog's own prefixes."""

EXACT_MATCH = "skos:exactMatch"
EXACT = {EXACT_MATCH, "owl:equivalentClass", "owl:equivalentProperty", "owl:sameAs"}
UNLIKE = {"owl:differentFrom", "owl:disjointWith"}
NO_TERM = "sssom:NoTermFound"

MANUAL = "semapv:ManualMappingCuration"
COMPOSITE = "semapv:CompositeMatching"
UNSPECIFIED = "semapv:UnspecifiedMatching"
REVIEW = "semapv:MappingReview"
BY_A_PERSON = {MANUAL, REVIEW}
MATCH_TYPES = {
    "Lexical": "semapv:LexicalMatching",
    "Logical": "semapv:LogicalReasoning",
    "HumanCurated": MANUAL,
    "Complex": COMPOSITE,
    "Unspecified": UNSPECIFIED,
    "SemanticSimilarity": "semapv:SemanticSimilarityThresholdMatching",
}
"""What files from before SSSOM 1.0 have in place of a justification."""

LITERAL = "rdfs literal"
READ_AS_MISSING = {
    *("NA", "N/A", "n/a", "<NA>", "#NA", "#N/A", "#N/A N/A", "NULL", "null", "None"),
    *("NaN", "-NaN", "nan", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"),
}
"""The cells that sssom-py empties, through pandas. It drops a literal with no label, so these go by their ids."""
PROPERTY = "rdf property"
PROPERTIES = {PROPERTY, "owl data property", "owl object property", "owl annotation property"}

REFERENCES = ("subject_id", "predicate_id", "object_id", "mapping_justification", "author_id")
"""The slots that hold CURIEs, of those that an imported mapping keeps."""

PREFIXES = {name: f"urn:harmolog:{name}:" for name in ("source", "standard", "target")}
