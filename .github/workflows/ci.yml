# What .ci/run does, from the publishers' files.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # Kept between runs, so that the publishers are asked only once, even if a test fails.
  corpora:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - id: kept
        uses: actions/cache@v5
        with:
          path: ~/.cache/ccl/data
          key: corpora-${{ hashFiles('ccl_lib/corpora/catalogue.py') }}
          lookup-only: true
      - if: steps.kept.outputs.cache-hit != 'true'
        run: make data

  test:
    needs: corpora
    runs-on: ubuntu-latest
    timeout-minutes: 180
    env:
      CONSTRAINTS: .ci/constraints.txt
      PIP_NO_CACHE_DIR: "1"
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v6
        with:
          node-version: "22"
      # Ubuntu's own package is a snap, so the runner's Chrome stands in if Chromium is absent.
      - name: Put chromium on the PATH
        run: |
          command -v chromium || sudo ln -s "$(command -v google-chrome)" /usr/local/bin/chromium
          chromium --version
      - uses: actions/cache/restore@v5
        with:
          path: ~/.cache/ccl/data
          key: corpora-${{ hashFiles('ccl_lib/corpora/catalogue.py') }}
          fail-on-cache-miss: true
      - run: make lint
      - run: make test ARGS="--require-corpora --require-site"
      - uses: actions/upload-artifact@v7
        with:
          name: book
          path: book/_build/html

  # Each installs torch with CUDA's libraries again, and a runner's disk holds that only once.
  installing:
    strategy:
      fail-fast: false
      matrix:
        check: [check_wheel, check_colab]
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      PIP_NO_CACHE_DIR: "1"
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: .ci/${{ matrix.check }}

  # The README's commands for a machine without make, and the tests that train nothing real.
  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    env:
      PYTHONUTF8: "1"
      CCL_DEVICE: cpu  # The macOS runners report a GPU that does not work reliably.
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
          cache: pip
      - run: python -m pip install --editable ".[book,test]"
      - run: jupyter-book build book/
      - run: python -m pytest tests/test_loss_and_sampler.py tests/cli/test_train_and_predict.py tests/own_data/test_files_as_saved.py tests/saving/test_save_and_load.py
