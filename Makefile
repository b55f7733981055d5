# Each target sets up what it needs. Tools and data go to FERRO_CACHE, builds to CARGO_TARGET_DIR.
SHELL := bash
.SHELLFLAGS := -euo pipefail -c

FERRO_CACHE ?= $(HOME)/.cache/ferro
CARGO_TARGET_DIR ?= $(CURDIR)/target
# debug or release: the build that demo, test, wheel, cluster and e2e use.
PROFILE ?= debug
PYTHON ?= python3

VENV := $(abspath $(FERRO_CACHE))/venv
CARGO_PROFILE := $(PROFILE:debug=dev)
BIN := $(abspath $(CARGO_TARGET_DIR))/$(PROFILE)
WHEELS := $(abspath $(CARGO_TARGET_DIR))/wheels
# Chosen once, and only if a target needs it.
CLUSTER = $(eval CLUSTER := $(shell tests/kind/choose))$(CLUSTER)
IMAGE_CONTEXT := $(BIN)/image

export FERRO_CACHE CARGO_TARGET_DIR
export PROTOC := $(VENV)/bin/python-grpc-tools-protoc
export PYSPARK_PYTHON := $(VENV)/bin/python
export FERRO := $(BIN)/ferro

.PHONY: help venv build wheel demo test test-install lint generate cluster cluster-down e2e bench test-long

help: ## List the targets
	@sed -nE 's/^([a-z0-9-]+):.*## (.*)/\1\t\2/p' Makefile | expand -t 14

venv:
	@cmp -s tests/requirements.txt $(VENV)/requirements.txt || { \
	    $(PYTHON) -m venv $(VENV) && \
	    $(VENV)/bin/pip install --quiet -r tests/requirements.txt && \
	    cp tests/requirements.txt $(VENV)/requirements.txt; }

build: venv ## Build ferro and ferro-operator
	cargo build --workspace --locked --profile $(CARGO_PROFILE)

wheel: venv ## Build the wheel ferro-spark, with the libraries that its binary needs
	rm -rf $(WHEELS)
	$(VENV)/bin/maturin build --profile $(CARGO_PROFILE) --compatibility linux --out $(WHEELS)/bare
	PATH="$(VENV)/bin:$$PATH" auditwheel repair --wheel-dir $(WHEELS) $(WHEELS)/bare/*.whl
	rm -r $(WHEELS)/bare

demo: build ## Run an example job on this machine
	$(FERRO) submit examples/pi.py

test: build ## Run every test that needs no cluster and no root
	cargo test --workspace --locked
	$(VENV)/bin/pytest tests $(addprefix --ignore=tests/,e2e kind install versions soak)

test-install: venv ## Install Ferro in each documented way, and use it from another folder
	FERRO_PROFILE=$(CARGO_PROFILE) $(VENV)/bin/pytest tests/install $(INSTALL_ARGS)

lint: venv ## Check formatting, then run clippy, ruff and mypy
	cargo fmt --all --check
	$(VENV)/bin/ruff format --check
	cargo clippy --workspace --locked --all-targets -- -D warnings
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy

generate: build ## Rewrite the CRD's YAML, docs/settings.md, the docstrings' known failures and docs/compatibility.md
	FERRO_REGENERATE=1 cargo test --workspace --locked --test crds --test conf
	FERRO_REGENERATE=1 $(VENV)/bin/pytest tests/docstrings
	FERRO_REGENERATE=1 $(VENV)/bin/pytest tests/conformance/test_page.py

cluster: build ## Start the test cluster if need be, and deploy this build on it (needs Docker or root)
	$(CLUSTER) ready || { $(CLUSTER) down && $(CLUSTER) up; }
	rm -rf $(IMAGE_CONTEXT) && mkdir -p $(IMAGE_CONTEXT)/bin
	for binary in ferro ferro-operator; do strip -o $(IMAGE_CONTEXT)/bin/$$binary $(BIN)/$$binary; done
	tar -c --exclude __pycache__ examples | tar -x -C $(IMAGE_CONTEXT)
	chmod -R a+rX $(IMAGE_CONTEXT)
	FERRO_CLUSTER=$(CLUSTER) tests/cluster/deploy $(IMAGE_CONTEXT)
	@echo 'For kubectl and helm: eval "$$($(CLUSTER) env)"'

cluster-down: ## End the test cluster
	$(CLUSTER) down

e2e: cluster ## Run the Kubernetes tests
	eval "$$($(CLUSTER) env)" && FERRO_CLUSTER=$(CLUSTER) $(VENV)/bin/pytest tests/e2e tests/kind $(E2E_ARGS)

bench: ## Time a release build against Spark (which needs Java) and Sail
	$(MAKE) build PROFILE=release
	tests/bench/setup tpch-1
	FERRO=$(abspath $(CARGO_TARGET_DIR))/release/ferro tests/bench/compare.py \
	    spark,sail,sail-cluster,ferro,ferro-cluster tests/bench/workloads/tpc.py tpch-1

test-long: export FERRO_TPCH_SCALE := 1
test-long: export FERRO_TPCDS_SCALE := 1
test-long: build ## Run TPC-DS at scale factor 1 here, TPC-H also on the cluster (Java records the answers once), each PySpark, each install, random faults and random SQL
	driver/scheduler/tests/mutants
	$(VENV)/bin/pytest tests/tpch tests/tpcds tests/versions tests/soak
	cd tests && $(VENV)/bin/python -m conformance.fuzz
	$(MAKE) test-install
	$(MAKE) e2e E2E_ARGS='-k tpch'
