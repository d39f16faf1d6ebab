PYTHON ?= python3
BIN := .venv/bin
# What runs Pulumi programs needs the pulumi_gcp of the plugin's own version.
RUN := $(if $(SANDBOX_GCP_PLUGIN),.sandbox/venv-real/bin,$(BIN))
TYPED := build/typing/pulumi_gcp_steady

.PHONY: demo sandbox test test-slow test-slow-stacks test-slow-sweeps test-google sweep-google test-fast test-faults walks twin bench lint typecheck docs setup

demo: setup
	@$(RUN)/python -m sandbox.demo

sandbox: setup
	@$(RUN)/python -m sandbox.shell

# The tests mostly wait for the engine, so a worker more than there are cores pays off.
test: lint typecheck
	$(RUN)/pytest -q -rs --numprocesses=3 --dist=loadscope

# These need no engine, provider or emulator.
test-fast: .venv/installed
	$(BIN)/pytest -q tests/unit

# The faults' tests that `make test` leaves out.
test-faults: setup
	$(RUN)/pytest -q -rs --numprocesses=3 --dist=worksteal -m slow tests/faults

test-slow: test-slow-stacks test-slow-sweeps

test-slow-stacks: setup
	$(RUN)/pytest -q -rs --numprocesses=3 --dist=loadscope -m slow --ignore=tests/diff

# One module is most of the work, so its tests are shared out.
test-slow-sweeps: setup
	$(RUN)/pytest -q -rs --numprocesses=logical --dist=worksteal -m slow tests/diff

# Both reach Google Cloud, unless EMULATOR is set. See docs/contributing/google.md.
GOOGLE = $(if $(EMULATOR),--emulator,--google) --project="$$PROJECT" $(if $(ZONE),--zone="$$ZONE") $(if $(filter 1,$(YES)),--yes)

test-google: setup
	@$(RUN)/python -m tools.google test $(GOOGLE) $(if $(KMS_KEY),--kms-key="$$KMS_KEY") $(if $(ONLY),--only $$ONLY)

sweep-google: setup
	@$(RUN)/python -m tools.google sweep $(GOOGLE) $(if $(PREFIX),--prefix="$$PREFIX")

bench: setup
	$(RUN)/python -m benchmarks.fleet
	$(RUN)/python -m benchmarks.score
	$(RUN)/python -m benchmarks.check

# See docs/contributing/twin.md. The walks of CI are short, and one is in each seat.
walks: setup
	$(RUN)/python -m tests.twin --whole --steps 5 52 66 1221

twin: setup
	$(RUN)/python -m tests.twin $(SEEDS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@# radon only prints the functions whose complexity is over 20.
	! $(BIN)/radon cc --min D --show-complexity cli components package providers | grep .

# mypy and import-linter cannot follow setuptools' package-dir, so they are shown the package as it is installed.
typecheck: setup
	@mkdir -p $(TYPED)
	@ln -sf $(addprefix ../../../,$(wildcard package/*.py) package/py.typed cli components providers) $(TYPED)/
	$(BIN)/mypy $(addprefix -p ,pulumi_gcp_steady sandbox $(wildcard tools benchmarks))
	$(BIN)/mypy __main__.py
	cd $(dir $(TYPED)) && ../../$(BIN)/lint-imports --no-cache --no-logo ../../pyproject.toml

docs: setup
	$(BIN)/python -m tools.signatures
	$(BIN)/python -m tools.fields
	$(BIN)/python -m tools.messages

setup: .venv/installed
	@$(BIN)/python -m sandbox.toolchain >/dev/null
ifdef SANDBOX_GCP_PLUGIN
	@version=$$($(BIN)/python -m sandbox.pair --plugin-version) && \
	$(PYTHON) -m venv .sandbox/venv-real && \
	$(RUN)/pip install --quiet --disable-pip-version-check -r requirements-dev.txt "pulumi-gcp==$$version"
endif

.venv/installed: pyproject.toml requirements.txt requirements-dev.txt
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements-dev.txt
	@touch $@
