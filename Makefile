PYTHON ?= python3
BIN := .venv/bin
TYPED := build/typing/pulumi_gcp_steady

.PHONY: demo sandbox test test-slow bench soak lint typecheck docs setup

demo: setup
	@$(BIN)/python -m sandbox.demo

sandbox: setup
	@$(BIN)/python -m sandbox.shell

# The tests mostly wait for the engine, so a worker more than there are cores pays off.
test: lint typecheck
	$(BIN)/pytest -q --numprocesses=3 --dist=loadscope

test-slow: setup
	$(BIN)/pytest -q -m slow

bench: setup
	$(BIN)/python -m benchmarks.fleet
	$(BIN)/python -m benchmarks.score
	$(BIN)/python -m benchmarks.check

soak: setup
	$(BIN)/python -m benchmarks.soak

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy cannot follow setuptools' package-dir, so it is shown the package as it is installed.
typecheck: setup
	@mkdir -p $(TYPED)
	@ln -sf $(addprefix ../../../,$(wildcard package/*.py) package/py.typed cli components providers) $(TYPED)/
	$(BIN)/mypy $(addprefix -p ,pulumi_gcp_steady sandbox $(wildcard tools benchmarks))
	$(BIN)/mypy __main__.py

docs: setup
	$(BIN)/python -m tools.signatures
	$(BIN)/python -m tools.fields

setup: .venv/installed
	@$(BIN)/python -m sandbox.toolchain >/dev/null

.venv/installed: pyproject.toml requirements.txt requirements-dev.txt
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements-dev.txt
	@touch $@
