import json

import pytest

from harmolog.primitives.errors import InputError
from tests.server.audit.bundle.bundles import ANSWERS
from tests.server.stories import ADENOCARCINOMA, erase, say_serous, start


def report(curator, view, **fields):
    return json.loads(curator.do("report", run=view.run, format="json", **fields).content)


def test_it_is_on_the_record_and_later_changes_show_as_after_it(curator):
    first = start(curator, answers=ANSWERS)
    curator.named("bob").do("sign_off", run=first.run, statement="All checked, P-001 twice")
    (signed,) = report(curator, first)["sign_offs"]
    assert (signed["by"], signed["sha256"]) == ("bob", first.output.sha256)
    assert (signed["statement"], report(curator, first)["since_sign_off"]) == ("All checked, [withheld] twice", [])
    changed = say_serous(curator, first, ADENOCARCINOMA)
    for output in (first.output.id, changed.output.id):
        assert [e["target"] for e in report(curator, first, output=output)["since_sign_off"]] == [ADENOCARCINOMA]
    page = curator.do("report", run=first.run).content.decode()
    assert ("Nobody has signed off this output" in page, page.count("after sign-off")) == (True, 2)
    assert [step.type for step in curator.do("run_history", run=first.run).steps].count("signoff") == 1
    with pytest.raises(InputError, match="decisions have changed since"):
        curator.do("sign_off", run=first.run, output=first.output.id, statement="Again")
    curator.do("sign_off", run=first.run, statement="The correction is right")
    assert report(curator, first)["since_sign_off"] == []
    erase(curator, "cohort")
    assert [each["statement"] for each in report(curator, first)["sign_offs"]] == ["[erased]"] * 2
    assert curator.do("verify").ok


def test_a_draft_cannot_be_signed_off(curator):
    with pytest.raises(InputError, match="open question"):
        curator.do("sign_off", run=start(curator).run, statement="Fine")
