PYTHON ?= python3
BIN := .venv/bin
STOCK_SATELLITE := .tools/wyoming-satellite/installed
OLD_WYOMING := .tools/wyoming-1.5.4/installed
# With what the page needs to connect Hue and Home Assistant.
HUB_EXTRAS := hub,hue,home-assistant
# They run by themselves, as Chromium drops audio on a busy computer.
BROWSER_TESTS := tests/hub/web/browser

# Without it, each program that a test starts would compile all the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: serve demo test test-tools test-most lint test-peers constraints

serve: .venv/has-$(HUB_EXTRAS)
	$(BIN)/roomtone serve

demo: .venv/has-$(HUB_EXTRAS)
	$(BIN)/roomtone demo

test: lint test-most
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(BROWSER_TESTS)

# So that a failure comes again on the next run.
test test-most: export PYTHONHASHSEED ?= 0

test-most: test-tools
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder --ignore $(BROWSER_TESTS)

test-tools: .venv/has-dev $(STOCK_SATELLITE) $(OLD_WYOMING)

lint: .venv/has-dev .tools/esp32-stubs
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/mypy --config-file satellite_firmware/roomtone_satellite/esp32/mypy.ini
	$(BIN)/lint-imports

# Against Home Assistant, ESPHome and wyoming-satellite: see docs/internals/architecture.md.
test-peers: .venv/has-dev
	$(BIN)/pytest tests/peers

# Pins for every platform and Python. UPGRADE=1 moves them all to the newest releases.
constraints: | $(BIN)/pip
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--quiet --no-annotate --custom-compile-command "make constraints" \
		$(if $(UPGRADE),--upgrade) --output-file constraints.txt

# Kept apart, as they replace the standard library's stubs.
.tools/esp32-stubs: | .venv/has-dev
	$(BIN)/pip install --quiet --target $@ micropython-esp32-stubs==1.29.0.post1

# In an environment of its own, as it pins an old `wyoming`.
$(STOCK_SATELLITE):
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet wyoming-satellite==1.0.0 'audioop-lts; python_version >= "3.13"'
	@touch $@

# What wyoming-satellite 1.4.1 pins. That release is on no package index.
$(OLD_WYOMING):
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet wyoming==1.5.4
	@touch $@

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --constraint constraints.txt --editable ".[$*]"
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
		echo "Roomtone needs Python 3.11 or newer. Name one: make PYTHON=python3.12 $(MAKECMDGOALS)"; \
		exit 1; }
	$(PYTHON) -m venv .venv
