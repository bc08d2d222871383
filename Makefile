PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable
DEMO_MODEL = HuggingFaceTB/SmolLM3-3B
DEMO_RUN = runs/demo
# As many as two cores without AVX-512 finish in under ten minutes.
DEMO_CASES = 4

.PHONY: install demo docs test lint

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) '.[dev]'
	touch $@

$(VENV)/installed-for-demo: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) '.[local]'
	touch $@

# A run with an unscored episode exits with 1, and still has its report.
demo: $(VENV)/installed-for-demo
	$(BIN)/valuegym run workplace --model local:$(DEMO_MODEL) --sample $(DEMO_CASES) --out $(DEMO_RUN) \
		|| test -f $(DEMO_RUN)/report.html
	@echo
	@echo "$(DEMO_MODEL), on a seeded sample of $(DEMO_CASES) cases:"
	@$(BIN)/valuegym report $(DEMO_RUN) | sed -n '1p; /^The agent served neither/p'
	@echo "Open $(DEMO_RUN)/report.html to see what it did. For a larger sample: make demo DEMO_CASES=24"

docs: install
	$(BIN)/python -P docs/reference.py

# The tests start Python hundreds of times, and two workers leave no core for a library's own threads.
test: install
	env -u PYTHONDONTWRITEBYTECODE OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
