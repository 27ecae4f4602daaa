from tests.compatibility.surface import REQUIRED, listed, surface


def test_nothing_public_has_gone_or_become_required(door):
    now, before = surface(door), listed()
    assert sorted(item for item in before - now if not item.endswith(REQUIRED)) == []
    assert sorted(now - before) == [], "If these are new and optional, run: python -m tests.compatibility.surface"
