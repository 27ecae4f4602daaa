"""Reading vocabularies: coded terms with names, synonyms and mappings."""
