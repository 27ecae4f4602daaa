from tests.server.fronts.web.colours import STANDARD


def test_categories_are_counted_and_many_numbers_fall_into_ranges(curator):
    table = "paint,n\n" + "".join(f"{'RED' if n % 3 else 'blue'},{n}\n" for n in range(13))
    view = curator.run(table, "column,paint,,colour\ncolumn,n,,note\n", target_file=STANDARD, method="rapidfuzz")
    found = {each.output.column: each for each in curator.do("list_distributions", run=view.run).attributes}
    assert (found["colour"].sources[0].bars, found["colour"].output.bars) == (
        {"RED": 8, "blue": 5},
        {"red": 8, "blue": 5},
    )
    ranges = found["note"].sources[0].bars
    assert (next(iter(ranges)), list(ranges.values())) == ("0.0 to 2.0", [2, 2, 2, 2, 2, 3])
