import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from harmolog.primitives.errors import InputError
from harmolog.server.audit.signing import signing_key
from harmolog.server.settings import Settings
from tests.server.audit.bundle.bundles import Auditor
from tests.server.stories import start


def test_those_who_race_to_make_the_key_get_the_same_and_only_its_owner_reads_it(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        keys = list(pool.map(signing_key, [Settings(tmp_path / "home", "ada")] * 8))
    assert (len({key.public for key in keys}), sum(bool(key.notes) for key in keys)) == (1, 1)
    assert [(file.name, file.stat().st_mode & 0o777) for file in keys[0].path.parent.iterdir()] == [
        ("signing-key.pem", 0o600)
    ]


def test_a_key_that_a_setting_names_is_never_made_or_replaced(tmp_path):
    settings = Settings(tmp_path, "ada", signing_key=tmp_path / "key.pem")
    with pytest.raises(InputError, match="No such file"):
        signing_key(settings)
    settings.signing_key.write_text("not a key")
    with pytest.raises(InputError, match="is no signing key"):
        signing_key(settings)


def test_a_report_is_signed_in_all_its_bytes_by_a_key_that_no_backup_holds(curator, tmp_path):
    view, auditor = start(curator), Auditor(tmp_path)
    ours = curator.do("show_key").fingerprint
    for format in ("html", "json"):
        report = curator.do("report", run=view.run, format=format).content
        assert ours.encode() in report
        assert auditor.do("verify_report", report, key=ours).ok
        assert not auditor.do("verify_report", report, key="0" * 64).ok
        for at in (*range(0, 400, 7), *range(400, len(report), 997)):
            assert not auditor.do("verify_report", report[:at] + bytes([report[at] ^ 1]) + report[at + 1 :]).ok
    curator.do("backup", path=tmp_path / "backup.zip")
    secret = (tmp_path / "signing-key.pem").read_bytes().splitlines()[1]
    with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
        assert not any(secret in backup.read(name) for name in backup.namelist())
    curator.door.settings = replace(curator.door.settings, signing_key=tmp_path / "lost.pem")
    unsigned = curator.do("report", run=view.run)
    assert ("is not signed" in unsigned.notes[0], b"This report is not signed" in unsigned.content) == (True, True)
    with pytest.raises(InputError, match="Cannot use the signing key"):
        curator.export(view, "bundle")
