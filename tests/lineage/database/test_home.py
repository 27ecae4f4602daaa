from harmolog.lineage.database.home import default_home


def test_the_default_home_follows_xdg_unless_that_is_relative(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    assert default_home() == tmp_path / "data/harmolog"
    monkeypatch.setenv("XDG_DATA_HOME", "data")
    assert default_home() == tmp_path / ".local/share/harmolog"
