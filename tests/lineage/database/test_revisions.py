from pathlib import Path

from alembic.script import ScriptDirectory

from harmolog import migrations
from harmolog.lineage.database.revisions import known_revisions


def test_the_file_names_give_the_revisions_that_alembic_finds():
    scripts = ScriptDirectory(Path(migrations.__file__).parent)
    assert known_revisions() == [script.revision for script in scripts.walk_revisions()][::-1]
    assert known_revisions()[0] == "0001"
