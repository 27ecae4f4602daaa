from tests.server.fronts.web.colours import STANDARD

ANSWERS = "column,paint,,colour\ncolumn,n,,note\ncolumn,id,,\n"


def counted(curator, numbers):
    table = "paint,n,id\n" + "".join(f"{'RED' if at % 3 else 'blue'},{n},x\n" for at, n in enumerate(numbers))
    view = curator.run(table, ANSWERS, target_file=STANDARD, method="rapidfuzz")
    return view, {each.output.column: each for each in curator.do("list_distributions", run=view.run).attributes}


def test_categories_are_counted_and_many_numbers_fall_into_ranges(curator):
    _, found = counted(curator, [*range(13), "NA", "NA"])
    assert found["colour"].sources[0].bars == [("RED", 10), ("blue", 5)]
    assert found["colour"].output.bars == [("red", 10), ("blue", 5)]
    ranges = found["note"].sources[0].bars
    assert (ranges[0][0], [count for _, count in ranges]) == ("0.0 to 2.0", [2, 2, 2, 2, 2, 3])


def test_values_that_became_one_are_counted_as_one(curator):
    view = curator.run(
        "paint\nred\nRED\nRed\nblue\n", "column,paint,,colour\n", target_file=STANDARD, method="rapidfuzz"
    )
    assert curator.do("list_distributions", run=view.run).attributes[0].output.bars == [("red", 3), ("blue", 1)]
    assert [(each.filled, each.distinct) for each in curator.do("check", run=view.run).columns] == [(4, 2)]


def test_more_numbers_than_a_profile_lists_are_all_in_the_ranges(curator):
    _, found = counted(curator, range(600))
    assert [count for _, count in found["note"].sources[0].bars] == [100] * 6
    assert found["note"].output.bars == found["note"].sources[0].bars


def test_an_output_that_was_not_counted_shows_the_same_and_a_cells_lineage_holds_no_counts(curator, monkeypatch):
    view, stored = counted(curator, ["Ottoline", "Ottoline", "Zorblat"])
    assert b"Zorblat" not in curator.do("export_prov", run=view.run, column="colour", row=1).content
    monkeypatch.setattr("harmolog.server.runs.output.record_distributions", lambda *_: None)
    assert counted(curator, ["Ottoline", "Ottoline", "Zorblat"])[1] == stored
