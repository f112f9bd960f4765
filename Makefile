PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet
PYTHONS ?= $(addprefix python,3.10 3.11 3.12 3.13 3.14 3.15)

.PHONY: demo test test-pythons bench notebook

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

$(VENV)/installed-%: $(VENV)/installed
	$(INSTALL) --group $*
	touch $@
