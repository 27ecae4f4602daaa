from tests.server.faults.storm import FAULTS, Storm


def test_nothing_is_lost_or_doubled_when_the_server_a_worker_postgres_or_a_write_fails(tmp_path):
    with Storm(tmp_path, seed=1).running() as storm:
        storm.blow(len(FAULTS))
        assert storm.damage() == []
    assert set(storm.struck) == set(FAULTS)
    assert set(storm.amid_stream) == set(FAULTS[1:])
    assert storm.acknowledged
