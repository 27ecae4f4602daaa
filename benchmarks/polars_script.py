"""What `apply` is measured against: the paper's mapping as a Polars script. It checks nothing and records nothing.

python benchmarks/polars_script.py LOOKUPS.json SOURCE OUT
"""

import json
import sys
from pathlib import Path

import polars as pl

lookups_file, source, out = sys.argv[1:]
lookups = json.loads(Path(lookups_file).read_text("utf-8"))


def recoded(column: str) -> pl.Expr:
    return pl.col(column).replace_strict(lookups[column], default=None, return_dtype=pl.String)


# Lazy, so that it streams. Numbers that are only copied stay text, which spares parsing and printing them.
pl.scan_csv(source, infer_schema=False, schema_overrides={"Age": pl.Float64}).select(
    country_of_birth=recoded("Country"),
    tumor_grade=recoded("Histologic_Grade_FIGO"),
    primary_diagnosis=recoded("Histologic_type"),
    figo_stage=recoded("FIGO_stage"),
    bmi="BMI",
    age_at_diagnosis=(pl.col("Age") * 365.25).floor().cast(pl.Int32).clip(upper_bound=32_872),
    race=recoded("Race"),
    ethnicity=recoded("Ethnicity"),
    gender=recoded("Gender"),
    tumor_focality=recoded("Tumor_Focality"),
    tumor_largest_dimension_diameter="Tumor_Size_cm",
).sink_csv(out)
