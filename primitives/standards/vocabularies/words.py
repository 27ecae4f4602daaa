"""The words under which a name is found. They are stored, so a change here needs every vocabulary added again."""

import pyarrow as pa
import pyarrow.compute as pc

_LONGEST = 200


def folded(names: pa.Array) -> pa.Array:
    """Equal for names that differ only in letter case, accents and punctuation. Signs count: `ER+` is not `ER-`."""
    plain = pc.utf8_lower(names)
    if not pc.all(pc.string_is_ascii(plain), min_count=0).as_py():
        plain = pc.replace_substring_regex(pc.utf8_normalize(plain, "NFKD"), r"\pM", "")
    plain = pc.replace_substring_regex(plain, r"(\S)-($|[ ,;/)])", r"\1−\2")
    spaced = pc.replace_substring_regex(plain, r"[^\pL\pN+−<>%]+", " ")
    return pc.utf8_trim_whitespace(pc.utf8_slice_codeunits(spaced, 0, _LONGEST))


def stems(keys: pa.Array) -> pa.Array:
    """Folded names with each word cut short, so that `tumors` finds `tumor` and `diabetic` finds `diabetes`."""
    return pc.replace_substring_regex(keys, r"([a-z]{6})[a-z]+|([a-z]{3,5})s\b", r"\1\2")
