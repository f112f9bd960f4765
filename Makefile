PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet
PYTHONS ?= $(addprefix python,3.10 3.11 3.12 3.13 3.14 3.15)
OLDEST_PYTHON ?= $(firstword $(PYTHONS))
FLOORS = $(VENV)-floors

.PHONY: demo test test-pythons test-floors test-rt64 bench notebook

demo: $(VENV)/installed
	$(BIN)/python examples/demo.py $(if $(LOG),"$(LOG)")

test: $(VENV)/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses auto --dist loadfile

# docstore reads bytecode, which changes with every Python. Each one gets its own environment.
test-pythons:
	@set -e; for python in $(PYTHONS); do \
		venv=$(VENV)-$$($$python -c "import sys; print('%d.%d' % sys.version_info[:2])"); \
		$(MAKE) PYTHON=$$python VENV=$$venv $$venv/installed-test; \
		$$venv/bin/pytest --numprocesses auto --dist loadfile; \
	done

# The oldest Python, with the oldest release that pyproject.toml allows of each dependency and extra.
test-floors: $(FLOORS)/installed
	$(FLOORS)/bin/pytest --numprocesses auto --dist loadfile

# Polars's 64-bit build gives positions another type, so the tests that use Polars run on it too.
test-rt64:
	$(MAKE) VENV=$(VENV)-rt64 $(VENV)-rt64/installed-test
	$(VENV)-rt64/bin/python -m pip install --quiet "polars[rt64]"
	$(VENV)-rt64/bin/pytest --numprocesses auto --dist loadfile \
		$(addprefix tests/,columns display formats javascript mapreduce pipeline transfer)

# An install compiles the package, so whole-process times must not include that.
bench: $(VENV)/installed-bench
	$(BIN)/python -m compileall -q docstore
	$(BIN)/python -m benchmarks $(ONLY)

notebook: $(VENV)/installed
	$(INSTALL) --editable ".[notebook]"
	$(BIN)/jupyter lab notebooks

# Dependency groups need pip 25.1.
$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) "pip>=25.1"
	$(INSTALL) --editable .
	touch $@

# A requirement such as "dask[distributed]>=2024.1" becomes the constraint dask==2024.1.
$(FLOORS)/installed: pyproject.toml
	$(OLDEST_PYTHON) -m venv --clear $(FLOORS)
	sed 's/#.*//' $< | grep -oE '"[a-z][^" ]*>=[0-9.]+' | sed -E 's/"|\[.*\]//g; s/>=/==/' > $(FLOORS)/floors.txt
	$(FLOORS)/bin/python -m pip install --quiet "pip>=25.1"
	$(FLOORS)/bin/python -m pip install --quiet --constraint $(FLOORS)/floors.txt \
		--editable ".[collation,dask,notebook]" --group test
	touch $@

$(VENV)/installed-%: $(VENV)/installed
	$(INSTALL) --group $*
	touch $@
