from harmolog.server.settings import Settings


def test_the_default_home_follows_xdg_unless_that_is_relative(monkeypatch, tmp_path):
    monkeypatch.delenv("HARMOLOG_HOME", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    assert Settings.from_environment().home == tmp_path / "data/harmolog"
    monkeypatch.setenv("XDG_DATA_HOME", "data")
    assert Settings.from_environment().home == tmp_path / ".local/share/harmolog"
