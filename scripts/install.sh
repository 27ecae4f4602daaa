#!/bin/sh
# Installs the pinned dependencies, and this checkout as editable, into .venv. Does nothing that is already done.
set -eu
cd "$(dirname "$0")/.."

python=.venv/bin/python
stamp=.venv/installed

is_new_enough() {
    "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
}

has_uv() {
    command -v uv >/dev/null
}

create_venv() {
    for candidate in ${PYTHON:+"$PYTHON"} python3 python3.14 python3.13 python3.12 python3.11 python; do
        if is_new_enough "$candidate" && "$candidate" -m venv --clear .venv; then
            return
        fi
    done
    # A failed attempt can leave an environment without pip, which the next run would take for a whole one.
    rm -rf .venv
    if has_uv && uv venv --quiet --seed --python '>=3.11' .venv; then
        return
    fi
    echo "Harmolog needs Python 3.11 or newer with its venv module (Debian: python3-venv)." >&2
    echo "Install it, or name one: make install PYTHON=/path/to/python" >&2
    exit 1
}

# uv is quicker, but it does not read pip's settings for a mirror or a proxy.
install() {
    if has_uv && uv pip install --quiet --compile-bytecode --python "$python" "$@"; then
        return
    fi
    "$python" -m pip install --quiet --disable-pip-version-check "$@"
}

has_postgres() {
    "$python" -c 'from harmolog.lineage.database.binaries import find_binaries; find_binaries()' 2>/dev/null
}

is_new_enough "$python" || create_venv

mkdir -p .dev/harmolog
for folder in primitives lineage server migrations; do
    [ -L ".dev/harmolog/$folder" ] || ln -s "../../$folder" ".dev/harmolog/$folder"
done

wanted=$({ pwd -P; cat pyproject.toml requirements.lock; } | cksum)
if [ "$wanted" != "$(cat "$stamp" 2>/dev/null)" ]; then
    echo "Installing Harmolog into .venv"
    install -r requirements.lock
    install --no-deps --no-build-isolation -e .
    echo "$wanted" >"$stamp"
fi

# Where Python is told to write no bytecode, every command would otherwise compile the source again.
"$python" -m compileall -q primitives lineage server migrations

if ! has_postgres; then
    echo "This machine has no Postgres 15 or newer; installing one into .venv"
    install -r requirements-postgres.lock -c requirements.lock
fi
