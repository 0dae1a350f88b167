# Each target sets up what it needs in .venv. `make PYTHON=python3.12 ...` picks the interpreter.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
NPM := $(shell command -v npm)
INSTALL = $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: book slides handouts site test lint chapters data bench wheel address

# Rendering the stored outputs needs neither torch nor a corpus.
book: $(VENV)/.book node_modules/.installed
	$(BIN)/jupyter-book build book/ --all --warningiserror --keep-going

slides: $(VENV)/.book node_modules/.installed
	$(BIN)/python -m tools.slides

handouts: $(VENV)/.book
	$(BIN)/python -m tools.handouts

site: book slides handouts

# The site's tests skip if it is not built. The slides need npm, and the other tests do not.
test: $(VENV)/.everything $(if $(NPM),site)
	$(BIN)/python -m pytest --nbval-lax --nbval-current-env $(ARGS)

lint: $(VENV)/.everything
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

chapters: $(VENV)/.everything
	$(BIN)/python -m tools.run_chapters $(ARGS)

data: $(VENV)/.everything
	$(BIN)/ccl data $(ARGS)

bench: $(VENV)/.everything
	$(BIN)/python -m benchmarks $(ARGS)

wheel: $(BIN)/python
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir dist .

# Make hands URL and BRANCH over in the environment, so no shell reads them as code.
address:
	$(PYTHON) -m tools.set_repository "$$URL" --branch "$${BRANCH:-main}"

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.book: constraints.txt | $(BIN)/python
	$(INSTALL) "jupyter-book>=1,<2"
	touch $@

$(VENV)/.everything: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable ".[book,test,ray,bench,pos-emo,grader]"
	touch $@

# Without npm the book still builds, and loads MathJax from the network.
node_modules/.installed: package.json
	$(if $(NPM),npm install --no-package-lock --no-audit --no-fund --ignore-scripts && touch $@)
