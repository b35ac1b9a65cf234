name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 40
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v7
        with:
          python-version: ${{ matrix.python }}
          activate-environment: true
      - run: uv pip install -r requirements.txt -r requirements-dev.txt --editable .
      - run: playwright install --with-deps --only-shell chromium

      - name: Lint, and run every test
        if: runner.os == 'Linux'
        run: |
          sudo apt-get install -y nginx
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0 # a test mounts a small disk, to fill it
          ruff check . && ruff format --check . && mypy && lint-imports
          pytest -rfEs -n auto
      - name: Run every test but those of hosting and Firefox
        if: runner.os != 'Linux'
        run: pytest -rfEs -n auto --ignore tests/hosting --ignore tests/browser/test_firefox.py -k "not two-workers"

      - name: Start it by uvx, outside the checkout
        run: python .ci/installs.py
