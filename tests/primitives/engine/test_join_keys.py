from harmolog.primitives.engine.join_keys import propose_keys
from harmolog.primitives.tables.read import read_table
from tests.primitives.engine.specs import table
from tests.shared_data import shared


def proposed(left, right):
    return [(key.left, key.right, key.cardinality) for key in propose_keys(left, right)]


def test_columns_of_one_name_are_proposed_for_parts_of_a_cohort_only():
    left = table("id,x", "1,a", "2,b")
    assert proposed(left, table("ID,y", "2,c", "1,d")) == [("id", "ID", "one-to-one")]
    assert proposed(left, left) == []


def test_columns_of_two_names_are_proposed_by_their_values():
    patients = table("case_id,age", *(f"C-{n:03},{50 + n}" for n in range(9)))
    samples = table("tube,from", *(f"T-{n:03},C-{n // 2:03}" for n in range(16)))
    assert proposed(patients, samples) == [("case_id", "from", "one-to-many")]


def test_numbers_that_agree_by_chance_are_no_keys():
    left = table("id,sex", *(f"{n},M" for n in range(1, 100)))
    assert proposed(left, table("patient,age", *(f"{n},{40 + n % 9}" for n in range(1, 60)))) == []


def test_a_split_cohort_is_joined_on_its_identifier_and_two_cohorts_are_not():
    whole = read_table(shared("cptac/dou.csv")).cells
    right = whole.select([0, *range(90, 179)]).rename_columns({"idx": "sample"})
    assert proposed(whole.select(range(90)), right)[0] == ("idx", "sample", "one-to-one")
    assert proposed(whole, read_table(shared("cptac/dou-2023.csv")).cells) == []
