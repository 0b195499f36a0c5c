PYTHON ?= python3
BIN := .venv/bin
# mypy finds a package by its folder's name, so it gets links with the installed names.
TYPED := .venv/typed

.PHONY: run install test lint bench accuracy

run: install
	$(BIN)/tfgrl classify $(ARGS)

install: .venv/installed

.venv/installed: setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

test: install
	$(BIN)/pytest --numprocesses=2 --dist=loadfile $(ARGS)

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	mkdir -p $(TYPED)
	ln -sfn ../../experiments $(TYPED)/tfgrl_experiments
	ln -sfn ../../configs $(TYPED)/tfgrl_configs
	MYPYPATH=$(TYPED) $(BIN)/mypy -p tfgrl -p tfgrl_experiments -p tfgrl_configs
	$(BIN)/lint-imports

.venv-peers/installed: experiments/bench/peers.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --requirement $<
	touch $@

bench: install .venv-peers/installed
	$(BIN)/python -m tfgrl_experiments.bench --peer_python=.venv-peers/bin/python $(ARGS)

accuracy: install
	$(BIN)/python -m tfgrl_experiments.accuracy $(ARGS)
