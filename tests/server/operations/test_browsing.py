from tests.server.fronts.web.colours import colour_run
from tests.server.runs.deliveries import ANSWERS, deliver, patients, renamed

SHARED = {"decided_by", "saved_by_memory", "unreviewed", "updates", "notes", "questions", "status"}


def assert_agree(curator, view):
    digest, view = curator.do("digest_run", run=view.run), curator.show(view)
    assert digest.model_dump(include=SHARED) == view.model_dump(include=SHARED)
    statuses = [decision.status for decision in view.decisions]
    assert (digest.accepted, digest.left_out) == (statuses.count("accepted"), statuses.count("unmatched"))
    return digest


def test_a_digest_counts_what_the_whole_run_lists(curator):
    colour_run(curator, answers="value,paint,reddish,red\n", name="earlier")
    digest = assert_agree(curator, colour_run(curator, answers="value,paint,bluey,\n"))
    assert (digest.saved_by_memory, [d.value or d.column for d in digest.most_left_out]) == (1, ["n", "bluey"])


def test_it_tells_what_a_delivery_changed_until_that_is_called_another_dataset(curator):
    deliver(curator, patients(), ANSWERS)
    view = deliver(curator, renamed(patients(first=100), "sx", "sx2"))
    assert assert_agree(curator, view).updates
    (same,) = [d for d in view.decisions if d.kind == "dataset"]
    curator.do("answer", run=view.run, answers=[{"question": same.id, "target": "new"}], write_output=False)
    assert not assert_agree(curator, view).updates
