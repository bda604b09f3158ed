PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
KERNEL := $(wildcard mrsort/_kernel/*.[ch])
# The kernel without its binding needs no Python.
LOOPS := $(filter-out mrsort/_kernel/bind% %.h,$(KERNEL))
OBJECTS := $(patsubst mrsort/_kernel/%.c,%.o,$(filter %.c,$(KERNEL)))
LOOP_OBJECTS := $(LOOPS:mrsort/_kernel/%.c=%.o)
TARGETS := scanner keys formats spill json
FUZZ_HEADERS := $(wildcard tests/fuzz/*.h)
WARNINGS := -std=c11 -Wall -Wextra -Wconversion -Wshadow -Werror
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
ARM_CC := aarch64-linux-gnu-gcc $(WARNINGS) -O2
FUZZ_SECONDS ?= 600

.PHONY: demo test test-slow seaweedfs locale peers lint sanitize seeded arm installs fuzz bench docs
.SECONDARY:

demo: $(VENV)/built
	$(BIN)/mrsort run delay-count sample_data/flights out/ --overwrite
	@echo 'Reduce output records is 0 because this job writes only its named outputs:'
	head -n 3 out/departure-r-00000 out/arrival-r-00000

test: $(VENV)/dev
	$(BIN)/pytest -q -n auto --maxprocesses 8 --dist loadgroup -m "not slow"

test-slow: $(VENV)/dev
	$(BIN)/pytest -q -n auto --maxprocesses 8 --dist loadgroup -m slow

locale: $(VENV)/dev
	$(BIN)/python -m pip install --quiet 'mrsort[locale]'

peers: locale
	$(BIN)/python -m pip install --quiet 'mrsort[bench]'

# The object store of the slow tests and the benchmarks, which leave those parts out without it.
seaweedfs: build/seaweedfs/bin/weed

build/seaweedfs/bin/weed:
	micromamba create --yes --quiet --prefix $(CURDIR)/build/seaweedfs \
	  --override-channels --channel conda-forge seaweedfs=4.18

lint: $(VENV)/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(CC) $(WARNINGS) -O2 -shared -fPIC -DPy_LIMITED_API=0x030B0000 -isystem $(INCLUDE) \
	  $(filter %.c,$(KERNEL)) -o /dev/null

# The tests run on a copy of the package, so that the usual kernel stays where it is.
# pyarrow throws exceptions, which the sanitizer can pass on only if libstdc++ is loaded with it.
# To see where a freed block was made, raise malloc_context_size, which slows every allocation.
sanitize: $(VENV)/dev seeded $(OBJECTS:%=build/asan/%)
	rm -rf build/sanitized && mkdir build/sanitized && cp -Rp mrsort tests benchmarks pyproject.toml build/sanitized
	gcc $(SANITIZE) -shared $(filter %.o,$^) -o build/sanitized/mrsort/_kernel/native.abi3.so
	cd build/sanitized && PYTHONMALLOC=malloc \
	  LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so.6)" \
	  ASAN_OPTIONS=detect_leaks=0:malloc_context_size=0:quarantine_size_mb=16 \
	  ../../$(BIN)/python -m pytest -q -n 2 --capture=sys \
	  tests/kernel tests/keys tests/shuffle tests/operations/test_sort_properties.py \
	  tests/operations/test_group.py tests/operations/test_window.py tests/operations/test_diff.py \
	  tests/formats/test_jsonl.py tests/formats/test_parquet.py -m "not slow" \
	  --ignore tests/keys/test_inference.py

seeded: $(TARGETS:%=build/passed-%)

build/passed-%: build/seeded-%
	$< && touch $@

arm: $(TARGETS:%=build/arm-%)
	for target in $^; do qemu-aarch64 $$target || exit; done

installs: $(VENV)/dev
	$(BIN)/python -m tests.installs $(INSTALL_ARGS)

fuzz: $(TARGETS:%=fuzz-%)

fuzz-%: build/fuzzer-%
	mkdir -p build/corpus/$*
	$< build/corpus/$* -max_total_time=$(FUZZ_SECONDS) -artifact_prefix=build/ -verbosity=0 \
	  -timeout=60 -print_final_stats=1

bench: peers
	$(BIN)/python -m benchmarks $(ARGS)

docs: $(VENV)/built
	$(BIN)/python docs/reference.py > docs/reference.md

INCLUDE = $(shell $(BIN)/python -c 'import sysconfig; print(sysconfig.get_path("include"))')

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/built: pyproject.toml setup.py $(KERNEL) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	$(BIN)/python -m compileall -q mrsort
	touch $@

# By its name, pip finds mrsort installed, and does not build the kernel again.
$(VENV)/dev: pyproject.toml | $(VENV)/built
	$(BIN)/python -m pip install --quiet 'mrsort[dev]'
	touch $@

build/fuzzer-%: tests/fuzz/%.c $(KERNEL) $(FUZZ_HEADERS)
	mkdir -p build && clang $(SANITIZE) -fsanitize=fuzzer -I mrsort/_kernel $< $(LOOPS) -lm -o $@

build/asan/%.o: mrsort/_kernel/%.c $(KERNEL) | $(BIN)/python
	mkdir -p $(@D) && gcc $(SANITIZE) -fPIC -I $(INCLUDE) -c $< -o $@

build/seeded-%: tests/fuzz/%.c tests/fuzz/seeded.c $(LOOP_OBJECTS:%=build/asan/%) $(FUZZ_HEADERS)
	gcc $(SANITIZE) -I mrsort/_kernel $(filter-out %.h,$^) -lm -o $@

build/aarch64/%.o: mrsort/_kernel/%.c $(KERNEL)
	mkdir -p $(@D) && $(ARM_CC) -c $< -o $@

build/arm-%: tests/fuzz/%.c tests/fuzz/seeded.c $(LOOP_OBJECTS:%=build/aarch64/%) $(FUZZ_HEADERS)
	$(ARM_CC) -static -I mrsort/_kernel $(filter-out %.h,$^) -lm -o $@
