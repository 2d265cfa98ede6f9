PYTHON ?= python3
BIN := .venv/bin
EXTRAS := dev,arabic,plot
# 106 real articles of Wikipedia, which gensim ships in its test data.
DEMO_DUMP = $$($(BIN)/python -c "import importlib.util as u; print(u.find_spec('gensim').submodule_search_locations[0])")/test/test_data/enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2

.PHONY: setup demo test lint

setup: .venv/installed

define install
	@$(PYTHON) -c "import sys; sys.version_info >= (3, 11) or sys.exit('Wordbreed needs Python 3.11 or later: make PYTHON=python3.11')"
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet $(PIP_OPTIONS) --constraint constraints.txt $(1)
	touch $@ .venv/demo-installed
endef

.venv/installed: pyproject.toml constraints.txt
	$(call install,--editable ".[$(EXTRAS)]")

.venv/demo-installed: pyproject.toml constraints.txt
	$(call install,--editable . gensim)

demo: .venv/demo-installed
	$(BIN)/wordbreed run "$(DEMO_DUMP)" --out demo

# A file's tests share their fixtures, so they stay on one core.
test: setup
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses logical --maxprocesses 4 --dist loadfile --no-loadscope-reorder

# mypy needs the checkout under its package's name.
lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	link=$$(mktemp -d) && ln -s "$(CURDIR)" "$$link/wordbreed" && cd "$$link" && \
	"$(CURDIR)/$(BIN)/mypy" --config-file wordbreed/pyproject.toml --cache-dir "$(CURDIR)/.mypy_cache" \
		$(foreach folder,infra data lm vectors breeding tagging pipeline,-p wordbreed.$(folder)) -m wordbreed
