# Each target sets up what it needs in .venv.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# For the weights: the folder of public data, and where to keep what is made of it.
REAL ?= real
WORK ?= build/training
TRAIN := $(BIN)/python -m training

.PHONY: demo test lint docs weights keypoint-weights presence-weights detector-weights decision-weights

demo: $(VENV)/.product
	rm -rf build/demo
	$(BIN)/esdocimg demo --keep build/demo

test: $(VENV)/.tests
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(TESTS)

lint: $(VENV)/.tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: $(VENV)/.product
	$(BIN)/python -m tests.cli.reference

# In this order, since each is trained on what those before it do.
weights:
	$(MAKE) keypoint-weights
	$(MAKE) presence-weights
	$(MAKE) detector-weights
	$(MAKE) decision-weights

keypoint-weights: $(WORK)/corpus
	$(TRAIN).keypoint_pairs $</pages $(WORK)/pairs.npy
	$(TRAIN).descriptor $(WORK)/pairs.npy
	$(TRAIN).repeatability $</pages
	$(TRAIN).manifest descriptor.npz orientation.npz repeatability.npz

presence-weights: $(WORK)/corpus
	$(TRAIN).presence $</pages
	$(TRAIN).manifest presence.npz

detector-weights: $(WORK)/corpus
	$(TRAIN).detector $< $(WORK)
	$(TRAIN).quantization $< $(WORK)/detectors.pt
	rm -rf $(WORK)/places
	$(TRAIN).places $< $(WORK)/places
	$(TRAIN).manifest screener.onnx reviewer.onnx places.npz

decision-weights: $(WORK)/corpus
	rm -rf $(WORK)/searches
	$(TRAIN).searches $< $(WORK)/searches
	$(TRAIN).decision fit $(WORK)/searches/searches.jsonl
	$(TRAIN).manifest decision.json

$(WORK)/corpus: | $(VENV)/.training
	rm -rf $@.part
	$(TRAIN).gathering $(REAL) $@.part
	mv $@.part $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/.tests: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[test]'
	touch $@ $(VENV)/.product

$(VENV)/.training: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[training]'
	touch $@
