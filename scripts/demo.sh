#!/bin/sh
# Harmonizes the synthetic example in a home of its own, and explains one cell.
set -eu
cd "$(dirname "$0")/.."

demo=build/demo
rm -rf "$demo"
mkdir -p "$demo"
export HARMOLOG_HOME="$demo/home"
unset HARMOLOG_DATABASE_URL HARMOLOG_MODEL

# Exit status 3 means done, with questions open.
harmolog() {
    printf '\n$ harmolog %s\n' "$*" >&2
    .venv/bin/harmolog "$@" || [ $? -eq 3 ]
}

harmolog run examples/cohort.csv --target gdc --answers examples/answers.csv -o "$demo/cohort-gdc.csv"

# The same table again, with no answers file: the first run's answers come back as precedents.
harmolog run examples/cohort.csv --target gdc --json >"$demo/run.json"
run=$(.venv/bin/python -c 'import json, sys; print(json.load(sys.stdin)["run"])' <"$demo/run.json")

harmolog explain "$run" --column tumor_grade --row 1

printf '\nThe harmonized table is %s. To look further: export HARMOLOG_HOME=%s\n' "$demo/cohort-gdc.csv" "$HARMOLOG_HOME"
