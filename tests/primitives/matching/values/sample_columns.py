"""Small columns to match."""

from collections import Counter

import pyarrow as pa

from harmolog.primitives.matching.values.match import match_column_values
from harmolog.primitives.standards.gdc import gdc
from harmolog.primitives.tables.profile import profile_column


def column(cells, header="x", description=""):
    return profile_column(header, pa.chunked_array([cells], pa.string()), description)


def matched(attribute, cells, header="x", description="", method="lexical", **options):
    attribute = gdc().attribute(attribute) if isinstance(attribute, str) else attribute
    result = match_column_values(
        column(cells, header, description), Counter(cells), attribute, method=method, **options
    )
    return {match.source: match for match in result.matches}


def targets(*arguments, **options):
    return [match.target for match in matched(*arguments, **options).values()]
