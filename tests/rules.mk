# Tests, fuzzing and lint; included by the Makefile.

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
FUZZ_NAMES := $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZERS := $(FUZZ_NAMES:%=$(BUILD)/tests/fuzz/%)
# Without libFuzzer, a fuzz target gets a main() that replays files.
FUZZ_DRIVER ?= $(BUILD)/tests/fuzz/driver/replay.o
FUZZ_SECONDS ?= 20
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

.PHONY: unit-tests fuzzers check check-sanitize check-browser check-consumers check-packages check-toolchains fuzz lint format

unit-tests: $(UNIT_TESTS)
fuzzers: $(FUZZERS)

$(UNIT_TESTS): %: %.o $(BUILD)/front.a $(call objects,$(CPU_SOURCES))
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ -Wl,--as-needed $(LIBRARIES) -lcmocka

$(FUZZERS): %: %.o $(FUZZ_DRIVER) $(BUILD)/front.a
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ -Wl,--as-needed $(LIBRARIES)

check: all unit-tests fuzzers ## run the tests; TESTS='-k NAME' passes arguments to pytest
	@UFTRACE=$(abspath $(PROGRAM)) UFTRACE_BUILD=$(abspath $(BUILD)) $(PYTHON) tests/run.py $(TESTS)

check-sanitize: ## run them with the front end under ASan, UBSan and LSan
	@$(MAKE) -j$(JOBS) BUILD=$(BUILD)/sanitize PROGRAM=$(BUILD)/sanitize/uftrace CFLAGS='$(SANITIZE)' check

check-consumers: all ## load the exports in Perfetto, pprof, speedscope and Mermaid; downloads them
	@scripts/setup consumers
	@tests/e2e/consumers/fetch $(BUILD)/consumers
	@UFTRACE=$(abspath $(PROGRAM)) UFTRACE_CONSUMERS=$(abspath $(BUILD))/consumers \
		$(PYTHON) tests/run.py tests/e2e/consumers $(TESTS)

check-packages: ## build, install and use a clone, the tarball and the .deb
	@$(PYTHON) tests/run.py tests/e2e/packages $(TESTS)

check-toolchains: all ## trace what each compiler and linker makes, and build with each; downloads them
	@scripts/setup toolchains
	@[ -d $(BUILD)/conda ] || micromamba create -qy -p $(abspath $(BUILD))/conda -c conda-forge gxx_impl_linux-64
	@UFTRACE=$(PROGRAM) UFTRACE_CONDA=$(BUILD)/conda \
		scripts/unprivileged $(PYTHON) tests/run.py tests/e2e/toolchains $(TESTS)

PYTHON_FOLDER = $(abspath $(BUILD))/pythons
$(PYTHON_FOLDER)/%/bin/python3:
	micromamba create -qy -p $(PYTHON_FOLDER)/$* -c conda-forge $(subst -3,=3,$*) $(if $(findstring freethreading,$*),,greenlet)

NEWER_PYTHONS = $(patsubst %,$(PYTHON_FOLDER)/%/bin/python3,python-3.12 python-3.13 python-3.14)
UNSUPPORTED_PYTHONS = $(patsubst %,$(PYTHON_FOLDER)/%/bin/python3,python-3.10 python-freethreading-3.14)
.PHONY: check-pythons
check-pythons: all $(NEWER_PYTHONS) $(UNSUPPORTED_PYTHONS) ## trace conda-forge's Pythons; downloads them
	@UFTRACE=$(abspath $(PROGRAM)) UFTRACE_PYTHONS='$(NEWER_PYTHONS)' \
		UFTRACE_UNSUPPORTED_PYTHONS='$(UNSUPPORTED_PYTHONS)' $(PYTHON) tests/run.py tests/e2e/test_python.py $(TESTS)

.PHONY: check-aarch64
check-aarch64: all ## cross-build, and run the tests in an emulated AArch64 machine; downloads it
	@scripts/setup aarch64
	@tests/aarch64/fetch $(BUILD)/aarch64
	@tests/aarch64/build $(BUILD)/aarch64 -j$(JOBS) all unit-tests fuzzers
	@$(CC) -g -pg -o $(BUILD)/aarch64/convention tests/e2e/programs/aarch64/convention.c
	@$(abspath $(PROGRAM)) record -a --no-libcall -d $(BUILD)/aarch64/host.data $(BUILD)/aarch64/convention
ifdef TESTS
	@tests/aarch64/emulate $(BUILD)/aarch64 $(or $(MACHINE),plain) tests/aarch64/suite chosen $(TESTS)
else
	@tests/aarch64/check $(BUILD)/aarch64 $(JOBS)
endif

check-browser: all ## test the page of `uftrace view` in headless Chromium
	@scripts/setup browser
	@UFTRACE=$(abspath $(PROGRAM)) $(PYTHON) tests/run.py tests/e2e/browser $(TESTS)

.PHONY: check-kernel
check-kernel: all ## test -k in emulated machines that run Debian's kernels; downloads them
	@scripts/setup kernel
	@tests/e2e/kernel/fetch $(BUILD)/kernels
	@UFTRACE=$(abspath $(PROGRAM)) UFTRACE_KERNELS=$(abspath $(BUILD))/kernels \
		$(PYTHON) -m pytest -q tests/e2e/kernel $(TESTS)

fuzz: ## run each fuzzer (or FUZZ=NAME) for FUZZ_SECONDS
	@$(MAKE) -j$(JOBS) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' \
		LDFLAGS=-fsanitize=fuzzer FUZZ_DRIVER= fuzzers
	@tests/fuzz/run $(BUILD)/fuzz/tests/fuzz $(FUZZ_SECONDS) $(or $(FUZZ),$(FUZZ_NAMES))

lint: all ## check format, clang-tidy, Python, include direction and imports; FILES=... limits it
	@FRONT_FLAGS='$(subst ','"'"',$(FRONT_FLAGS) $(LIBDIR_FLAG))' GUEST_FLAGS='$(GUEST_FLAGS)' $(PYTHON) .ci/lint.py $(FILES)

format: ## reformat all C
	git ls-files -co --exclude-standard '*.c' '*.h' | xargs clang-format -i

-include $(UNIT_TESTS:=.d) $(FUZZERS:=.d)
