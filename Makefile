# A thin front for the CMake presets. Each target first installs what it lacks.
#
#   make        build build/release/snugc
#   make demo   compile the example, run its C, and print the memory report
#   make test   run every test
#   make lint   check format, clang-tidy, ruff and mypy

JOBS ?= 2
BUILD := build/release
SNUGC := $(BUILD)/snugc
VENV := build/venv
DEMO := build/demo

.PHONY: snugc demo test lint format clean with-tests
.NOTPARALLEL:

snugc:
	@scripts/install-packages build
	@test -f $(BUILD)/build.ninja || cmake --preset release -DSNUGC_TESTS=OFF
	cmake --build --preset release --target snugc

demo: snugc
	$(SNUGC) compile examples/digits/digits.tflite -o $(DEMO)/digits --name digits --stream-input
	$(CC) -std=c99 -O2 -I$(DEMO)/digits examples/digits/main.c $(DEMO)/digits/*.c -o $(DEMO)/read-digits
	$(DEMO)/read-digits examples/digits/samples/*.pgm
	$(SNUGC) analyze examples/digits/digits.tflite --stream-input

test: with-tests
	cmake --build --preset release
	scripts/check-windows-layer
	ctest --preset release --parallel $(JOBS)
	$(VENV)/bin/pytest --numprocesses $(JOBS)

lint: with-tests
	@scripts/install-packages lint windows
	scripts/sources | xargs clang-format --dry-run --Werror
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	scripts/tidy $(JOBS)

format: $(VENV)/installed
	@scripts/install-packages lint
	scripts/sources | xargs clang-format -i
	$(VENV)/bin/ruff format

clean:
	rm -rf build

with-tests: $(VENV)/installed
	@scripts/install-packages build test
	cmake --preset release -DSNUGC_PYTHON=ON -DPython_EXECUTABLE=$(abspath $(VENV))/bin/python

$(VENV)/installed: scripts/requirements.txt
	@scripts/install-packages python
	python3 -m venv --clear $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@
