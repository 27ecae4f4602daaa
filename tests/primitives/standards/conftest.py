import json

import pytest

from harmolog.primitives.standards.load import load_standard


@pytest.fixture
def load(tmp_path):
    """Loads text, bytes or a JSON value from a file whose name says nothing of its format."""

    def load(content, name="target", **options):
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_standard(path, **options)

    return load
