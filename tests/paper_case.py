"""The use case of the Harmonia paper: eleven columns of an endometrial cohort."""

COLUMNS = {
    "Country": "country_of_birth",
    "Histologic_Grade_FIGO": "tumor_grade",
    "Histologic_type": "primary_diagnosis",
    "FIGO_stage": "figo_stage",
    "BMI": "bmi",
    "Age": "age_at_diagnosis",
    "Race": "race",
    "Ethnicity": "ethnicity",
    "Gender": "gender",
    "Tumor_Focality": "tumor_focality",
    "Tumor_Size_cm": "tumor_largest_dimension_diameter",
}
ANSWERS = "kind,column,value,target\n" + "".join(f"column,{c},,{a}\n" for c, a in COLUMNS.items()) + "unit,Age,,years\n"
COLUMN_OPTIONS = [part for column in COLUMNS for part in ("--column", column)]
