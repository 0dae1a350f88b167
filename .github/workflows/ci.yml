# What .ci/run does, from the publishers' files.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - uses: actions/setup-node@v4
        with:
          node-version: "22"
      # Ubuntu's own package is a snap, so the runner's Chrome stands in if Chromium is absent.
      - name: Put chromium on the PATH
        run: |
          command -v chromium || sudo ln -s "$(command -v google-chrome)" /usr/local/bin/chromium
          chromium --version
      # Kept between runs, so that the publishers are asked only once.
      - uses: actions/cache@v4
        with:
          path: ~/.cache/ccl/data
          key: corpora-${{ hashFiles('ccl_lib/corpora/catalogue.py') }}
      - run: make lint
      - run: make data
      - run: make test ARGS="--require-corpora --require-site"
      - run: .ci/check_wheel
      - run: .ci/check_colab
      - uses: actions/upload-artifact@v4
        with:
          name: book
          path: book/_build/html
