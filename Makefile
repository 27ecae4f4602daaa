BIN := .venv/bin
LOCK := uv pip compile --universal --python-version 3.11 pyproject.toml --no-header --no-annotate

.PHONY: install demo test test-spark test-lowest lint lock

install:
	@sh scripts/install.sh

demo: install
	@sh scripts/demo.sh

test: install
	@sh scripts/chromium.sh
	$(BIN)/pytest -n 2 --dist loadfile

# Needs Java 17, and installs Spark (450 MB). To run a part: make test-spark TESTS=tests/primitives/lake
test-spark: install
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r requirements-spark.lock -c requirements.lock
	$(BIN)/pytest -m spark $(TESTS)

# To run a part: make test-lowest TESTS=tests/primitives
test-lowest: install
	@sh scripts/chromium.sh
	sh scripts/lowest.sh -n 2 --dist loadfile $(TESTS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins in requirements.lock that still fit are kept. To move them all: make lock UPGRADE=--upgrade
lock:
	$(LOCK) $(UPGRADE) --group dev -o requirements.lock >/dev/null
	extra="$$($(LOCK) --extra postgres --constraint requirements.lock)" && \
	    echo "$$extra" | grep -v win32 | grep -vxFf requirements.lock >requirements-postgres.lock
	extra="$$($(LOCK) --extra spark --constraint requirements.lock)" && \
	    echo "$$extra" | grep -v win32 | grep -vxFf requirements.lock >requirements-spark.lock
