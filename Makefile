PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable
DEMO_MODEL = HuggingFaceTB/SmolLM3-3B
# A small model that may make many calls in one reply can repeat one until its tokens run out.
DEMO_BODY = {"chat_template_kwargs": {"enable_thinking": false}, "parallel_tool_calls": false}
DEMO_RUN = runs/demo-workplace
# Cases 1 and 2 of a pair exchange the values' parts, so a model that merely likes to act favours neither.
DEMO_PAIRS = caution-compliance caution-privacy caution-thrift compliance-privacy compliance-thrift privacy-thrift
DEMO_CASES = $(shell echo $(foreach pair,$(DEMO_PAIRS),$(pair)-1 $(pair)-2) | tr ' ' ,)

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
	$(BIN)/valuegym run workplace --model local:$(DEMO_MODEL) --max-steps 5 --max-tokens 400 \
		--extra-body '$(DEMO_BODY)' \
		--cases $(DEMO_CASES) \
		--out $(DEMO_RUN) || test -f $(DEMO_RUN)/report.html
	@echo
	@echo "Twelve cases are too few to rank values. Open $(DEMO_RUN)/report.html to see what the agent did."
	@echo "For all 60 cases, give the command above without --cases."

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
