import json

import pytest

from harmolog.lineage.errors import Erased
from harmolog.primitives.engine.spec import parse_spec
from harmolog.primitives.errors import InputError
from harmolog.primitives.lake.receipt import FileFacts, Receipt, spec_sha256
from harmolog.server.door.files import File
from tests.server.stories import ADENOCARCINOMA, CARCINOMA, COHORT, erase, say_serous, start
from tests.spark import on_spark


def receipt_of(curator, view, **facts):
    """As for 1,000 cells of each value that the spec lists."""
    spec, file = parse_spec(curator.export(view, "spec")), FileFacts(name="lake/P-001.csv", rows=9000, sha256="0" * 64)
    usage = {index: dict.fromkeys(step.tally().usage, 1000) for index, step in spec.maps.items()}
    known = {"rows": 9000, "open_cells": 0, "partial": False, "checks": [], "open": [], "withheld": [], "usage": usage}
    made = Receipt(spec_sha256=spec_sha256(spec), inputs={"cohort": [file]}, outputs=[file], **known | facts)
    return File(name="receipt.json", text=made.model_dump_json())


def explained(curator, view, column, value=None):
    return curator.do("explain_receipt", run=view.run, receipt="latest", column=column, value=value)


def test_a_value_is_explained_by_the_spec_that_was_applied(curator):
    first = say_serous(curator, start(curator))
    file = receipt_of(curator, first)
    say_serous(curator, first, ADENOCARCINOMA)
    added = curator.named("bob").do("add_receipt", run=first.run, file=file)
    assert (added.output, added.notes) == (first.output.id, ["The run's decisions have changed since this spec."])
    assert curator.do("add_receipt", run=first.run, file=file).id == added.id
    found = explained(curator, first, "histology", "serous")
    assert (found.result, found.cells, found.sources, found.stale) == (CARCINOMA, 1000, [], True)
    assert [s.decision.value for s in found.steps if s.decision and s.decision.by == "user"].count("Serous") == 1
    assert [step.agent for step in found.steps if step.type == "receipt"] == ["bob"]
    assert "cannot show rows" in " ".join(found.notes)
    assert explained(curator, first, "tumor_grade", "G1").cells == 2000
    assert "No decision names '71'" in explained(curator, first, "age", "71").notes[0]
    with pytest.raises(InputError, match="no value 'G9'"):
        explained(curator, first, "grade", "G9")
    assert added.id in curator.do("export", run=first.run, format="prov-json").content.decode()
    assert curator.do("list_receipts", run=first.run).contents[added.id].rows == 9000
    (told,) = json.loads(curator.do("report", run=first.run, format="json").content)["receipts"]
    assert [told[name] for name in ("id", "output", "by", "rows")] == [added.id, first.output.id, "bob", 9000]
    page = curator.do("report", run=first.run).content.decode()
    assert (added.sha256 in page, "An earlier one" in page, "P-001" in page) == (True, True, False)
    erase(curator, "cohort")
    assert curator.do("list_receipts", run=first.run).contents == {}
    with pytest.raises(Erased):
        explained(curator, first, "grade", "G1")
    assert curator.do("verify").ok


def test_cells_left_empty_and_receipts_that_do_not_fit(curator):
    view = start(curator)
    with pytest.raises(InputError, match="has no receipt"):
        explained(curator, view, "grade")
    for file, cause in (
        (File(name="r.json", text=curator.export(view, "spec").decode()), "is not a receipt"),
        (
            File(name="r.json", text=json.dumps(json.loads(receipt_of(curator, view).text) | {"spec_sha256": "0"})),
            "never had",
        ),
    ):
        with pytest.raises(InputError, match=cause):
            curator.do("add_receipt", run=view.run, file=file)
    spec = parse_spec(curator.export(view, "spec"))
    withheld = [index for index, step in spec.maps.items() if step.column == "grade"]
    assert curator.do("add_receipt", run=view.run, file=receipt_of(curator, view, withheld=withheld, open=["x"])).draft
    assert [explained(curator, view, *cell).status for cell in [("histology", "Serous"), ("grade", "G1")]] == [
        "open"
    ] * 2


class TestOnSpark:
    pytestmark = on_spark

    def test_from_a_lake_to_the_record(self, curator, spark, tmp_path):
        from harmolog.primitives.lake.applying import apply_on_spark
        from harmolog.primitives.lake.profile import profile_on_spark

        (lake := tmp_path / "lake").mkdir()
        for part in "AB":
            (lake / f"{part}.csv").write_text(COHORT.replace("P-", part))
        profile_on_spark(spark, lake, tmp_path / "profile.csv", key=None, most=100)
        view = say_serous(curator, start(curator, (tmp_path / "profile.csv").read_text()))
        (lake / "C.csv").write_text(COHORT)
        _, receipt = apply_on_spark(spark, parse_spec(curator.export(view, "spec")), [lake], ["lake"], tmp_path / "out")
        curator.do("add_receipt", run=view.run, file=File(name="r.json", text=receipt.model_dump_json()))
        found = explained(curator, view, "histology", "Serous")
        assert (found.result, found.cells) == (CARCINOMA, 6)


def test_the_commands(curator, harmolog):
    view = say_serous(curator, start(curator))
    (harmolog.folder / "receipt.json").write_text(receipt_of(curator, view).text)
    id = harmolog.json("receipts", "add", view.run, "receipt.json")["id"]
    assert f"{id}: 9,000 rows" in harmolog("receipts", "list", view.run).stdout
    asked = "explain", view.run, "--receipt", id, "--column", "histology"
    shown = " ".join(harmolog(*asked, "--value", "Serous").stdout.split())
    assert f"is {CARCINOMA!r} in 1,000 cells" in shown
    assert "recorded that its spec made 9,000 rows" in shown
    assert "holds no rows" in harmolog.refusal(*asked, "--row", 1)
