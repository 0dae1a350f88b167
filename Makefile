# Each target sets up what it needs in .venv. `make PYTHON=python3.12 ...` picks the interpreter.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
CONSTRAINTS ?= constraints.txt
MINUTES ?= 60
QUICK ?= tests/test_*.py tests/methods tests/analysis tests/support tests/text tests/examples
NPM := $(shell command -v npm)
INSTALL = $(BIN)/python -m pip install --quiet --constraint $(CONSTRAINTS)
# It imports none of them, which would spend some of MINUTES before the clock starts.
HAS_TORCH = import importlib.util as u; exit(not all(map(u.find_spec, ['torch', 'transformers', 'sklearn'])))

.PHONY: book slides handouts site test quick lint chapters data bench gpu gpu-kit diffs wheel address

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

quick: $(VENV)/.everything
	$(BIN)/python -m pytest $(QUICK) -m "not slow and not site and not corpora" $(ARGS)

lint: $(VENV)/.everything
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

chapters: $(VENV)/.everything
	$(BIN)/python -m tools.run_chapters $(ARGS)

data: $(VENV)/.library
	$(BIN)/ccl data $(ARGS)

bench: $(VENV)/.everything
	$(BIN)/python -m benchmarks $(ARGS)

# A GPU machine often comes with its own build of torch, which is then used as it is.
gpu:
	@if $(PYTHON) -c "$(HAS_TORCH)"; then python=$(PYTHON); \
	else $(MAKE) $(VENV)/.everything || exit; python=$(BIN)/python; fi; \
	exec $$python -m tools.gpu --minutes $(MINUTES) $(if $(KIT),--kit "$$KIT") $(ARGS)

gpu-kit: $(VENV)/.library
	$(BIN)/python -m tools.gpu.packing $(if $(ENCODER),--encoder "$$ENCODER") $(if $(KIT),--kit "$$KIT")

# Makes `git diff` show a notebook's cells, and not its JSON.
diffs: $(VENV)/pyvenv.cfg
	$(INSTALL) nbdime
	git config diff.jupyternotebook.command "'$(abspath $(BIN))/git-nbdiffdriver' diff --ignore-outputs"

wheel: $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir dist .

# Make hands URL, BRANCH and SITE over in the environment, so no shell reads them as code.
address:
	$(PYTHON) -m tools.set_repository "$$URL" --branch "$${BRANCH:-main}" --site "$${SITE:-}"

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.book: constraints.txt | $(VENV)/pyvenv.cfg
	$(INSTALL) "jupyter-book>=1,<2"
	touch $@

$(VENV)/.library: pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	$(INSTALL) --editable .
	touch $@

$(VENV)/.everything: pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	$(INSTALL) --editable ".[book,test,ray,bench,pos-emo,grader]"
	touch $@

# Without npm the book still builds, and loads MathJax from the network.
node_modules/.installed: package.json
	$(if $(NPM),npm install --no-package-lock --no-audit --no-fund --ignore-scripts && touch $@)
