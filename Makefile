PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet

.PHONY: run runtime install browser test lint lock

run: .venv/.runtime
	$(BIN)/somviz serve $(ARGS)

# All that a server needs. `install` adds the tools for tests.
runtime: .venv/.runtime

install: .venv/.tools

# The tests start hundreds of processes, each of which would compile the source again without bytecode.
# -rfEs gives the reason for every skip, such as a missing nginx.
test: install browser
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -rfEs -n auto --maxprocesses 4 $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The tests drive the Chromium on PATH, or its lighter headless shell, or else Playwright's own.
browser: install
	@if command -v chromium-headless-shell >/dev/null; then :; \
	elif [ "$$(id -u)" = 0 ] && grep -qs '^ID=debian' /etc/os-release; then \
		apt-get update -qq && apt-get install -y -qq chromium-headless-shell; \
	elif command -v chromium >/dev/null; then :; \
	else $(BIN)/playwright install --only-shell chromium; fi

# Rewrites the pins from pyproject.toml.
lock: install
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --extra host -o requirements.txt
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--group dev -c requirements.txt -o requirements-dev.txt

.venv/.runtime: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "somviz needs Python 3.11 or later: make PYTHON=python3.11")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	@echo "Installing the pinned packages; this takes a minute."
	$(PIP) -r requirements.txt
	$(PIP) --no-deps --editable .
	touch $@

.venv/.tools: .venv/.runtime requirements-dev.txt
	$(PIP) -r requirements-dev.txt
	touch $@
