#!/bin/sh
# Runs the tests with each dependency at exactly its lower bound in pyproject.toml. Needs uv. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."

venv=build/lowest
uv venv --quiet --clear --python 3.11 "$venv"
# Pinned, so that a bound which another package rules out is an error, and is not passed over.
"$venv/bin/python" - >"$venv/lowest.txt" <<'PYTHON'
import pathlib, tomllib
for needed in tomllib.loads(pathlib.Path("pyproject.toml").read_text())["project"]["dependencies"]:
    print(needed.replace(">=", "==").replace("~=", "=="))
PYTHON
uv pip install --quiet --python "$venv" -r "$venv/lowest.txt" --group dev -e .
# An old library may call what a newer one has deprecated, which is no fault of ours.
"$venv/bin/pytest" -W ignore::DeprecationWarning -W ignore::PendingDeprecationWarning "$@"
