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
      # Kept between runs, so that the publishers are asked only once.
      - uses: actions/cache@v4
        with:
          path: ~/.cache/ccl/data
          key: corpora-${{ hashFiles('ccl_lib/corpora/catalogue.py') }}
      - run: make lint
      - run: make data
      - run: make test ARGS=--require-corpora
      - run: .ci/check_wheel
      - run: make address URL="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - run: make book
      - uses: actions/upload-artifact@v4
        with:
          name: book
          path: book/_build/html
