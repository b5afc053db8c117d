# SPDX-License-Identifier: BSD-3-Clause
MAKEFLAGS += --no-print-directory

MODE ?= el2
BOARD ?= qemu-virt
CACHE := $(or $(KEEL_CACHE),$(HOME)/.cache/keel)
VENV := $(CACHE)/venv-$(shell sha256sum <tools/requirements-dev.txt | cut -c1-12)
JOBS ?= 2
DIST ?= dist
PYTEST := "$(VENV)/bin/python" -m pytest --numprocesses $(JOBS) --dist worksteal

.PHONY: help run check lint format test test-full prove fuzz mutate stress dist wheel
.PHONY: run-packages test-tools

help:
	@echo 'make run        boot Keel in QEMU and show a tour (MODE=el2, el1 or off)'
	@echo 'make check      the tests that need no guest, in under a minute'
	@echo 'make lint       linters, formatting and types; `make format` corrects formatting'
	@echo 'make test       lint, check and the tests that boot a guest'
	@echo 'make test-full  those and the long tests'
	@echo 'make prove      the proofs, which test-full runs too (ONLY=core/set-entry)'
	@echo 'make fuzz       the fuzzers at length, and their coverage (ONLY=core INPUTS=100000)'
	@echo 'make mutate     disables each rule check, to see a test fail (ONLY=core/pool.c)'
	@echo 'make stress     the stress set (MODE=el2, el1 or off)'
	@echo 'make dist       the bundles of the boards, in dist/ (VENDOR=DIR has closed files)'
	@echo 'make wheel      the package that pip installs, in dist/'
	@echo 'run and stress take BOARD=qemu-virt-armv7 for ARMv7; tests run JOBS=2 at a time'

run: run-packages
	@./keel run --board $(BOARD) --mode $(MODE)

check: test-tools
	@$(PYTEST) tests/host

lint: test-tools
	@$(PYTEST) tests/lint

format: test-tools
	@"$(VENV)/bin/ruff" check --quiet --select I --fix
	@"$(VENV)/bin/ruff" format --quiet
	@git ls-files -z -co --exclude-standard '*.[ch]' '*.cpp' | xargs -0 clang-format -i

test: test-tools
	@$(PYTEST) tests/lint tests/host tests/guest

test-full: test-tools
	@KEEL_EVERY_TARGET=1 $(PYTEST) tests

prove: test-tools
	@PYTHONPATH=tools:tests python3 -m proofs --jobs $(JOBS) $(ONLY:%='%') $(TRACE:%=--trace '%')

fuzz: test-tools
	@PYTHONPATH=tools:tests "$(VENV)/bin/python" -m fuzz --jobs $(JOBS) $(ONLY:%='%') $(INPUTS:%=--inputs '%')

mutate: test-tools
	@PYTHONPATH=tools:tests "$(VENV)/bin/python" -m mutation '$(ONLY)'
	@$(if $(ONLY),,$(PYTEST) tests/full/test_gate_mutants.py -k every_instruction_is_needed)

stress: test-tools
	@./keel stress --board $(BOARD) --mode $(MODE)

dist: run-packages
	@PYTHONPATH=tools python3 -m keel.dist "$(DIST)" $(if $(VENDOR),--vendor "$(VENDOR)")

wheel: test-tools
	@"$(VENV)/bin/python" -m hatchling build --target wheel --directory "$(DIST)"

compile_commands.json: run-packages
	@PYTHONPATH=tools python3 -m keel.compile_commands >$@.new && mv $@.new $@

run-packages:
	@tools/install-packages run

test-tools:
	@tools/install-packages run test
	@tools/make-venv "$(VENV)"
