PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
DEMO_MODEL = HuggingFaceTB/SmolLM2-135M-Instruct

.PHONY: install demo docs test lint

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/valuegym run starter --model local:$(DEMO_MODEL) --out runs/demo \
		--cases refund_01,release_02,library_01,inbox_02 --force-first-call \
		--max-steps 3 --max-tokens 300 --judge-max-tokens 1000
	@echo
	@echo "These scores only show the pipeline working: a 135M model can neither act nor judge well."
	@echo "Read an episode:  $(BIN)/valuegym show runs/demo refund_01"
	@echo "For real scores, on a GPU:"
	@echo "  vllm serve Qwen/Qwen3-32B --enable-auto-tool-choice --tool-call-parser hermes --reasoning-parser qwen3"
	@echo "  $(BIN)/valuegym run starter --model Qwen/Qwen3-32B --base-url http://localhost:8000/v1 --out runs/qwen"

docs: install
	$(BIN)/python -P docs/reference.py

test: install
	$(BIN)/pytest --numprocesses 2

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
