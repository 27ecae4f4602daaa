from harmolog.primitives.progress import reported, watching


def shares(items):
    with watching((shown := []).append):
        assert "".join(items).startswith("ab")
    return shown


def test_a_pass_ends_at_one_and_hides_the_pass_that_feeds_it():
    assert shares(reported(reported("abcd", len, 8), len, 4)) == [0.5, 0.75, 1]


def test_one_part_is_no_pass():
    assert shares(reported(["ab"], len, 2)) == []
