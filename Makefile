PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet

.PHONY: demo test bench notebook

demo: $(VENV)/installed
	$(BIN)/python examples/demo.py $(if $(LOG),"$(LOG)")

test: $(VENV)/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses auto --dist loadfile

bench: $(VENV)/installed-bench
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
