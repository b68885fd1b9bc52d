# SPDX-License-Identifier: GPL-2.0-only
# Which tests run on which kernel. selftests/runner/guest defines the passes.

# A slash parts the passes that get a guest each, so that the CPUs share the work evenly.
# REPEATS adds the passes that run the same cases again, which is left to test-all.
ifdef REPEATS
PASSES.6.1 := root portable / m32 m32-more
PASSES.6.12 := root / portable user asan
PASSES.debug := root debug portable
else
PASSES.6.1 := programs m32
PASSES.6.12 := scripts / programs portable asan
PASSES.debug := programs debug portable
endif
PASSES.newest := root portable / m32
PASSES.arm64 := root portable
PASSES.arm64-16k := root
PASSES.rt := root
PASSES.kcsan := root
PASSES.kcov := root

KERNEL ?= 6.12 6.1
HOST_TESTS ?= $(if $(TESTS),$(filter native model,$(TESTS)),native model)

RUNNER = MAKEFLAGS= O=$(O) python3 -B selftests/runner/main.py

passes = $(or $(PASSES),$(PASSES.$(1)),$(error No kernel is called $(1)))
arm64 = $(if $(filter arm64%,$(KERNEL)),arm64)
variants = $(arm64) $(filter m32 asan,$(foreach k,$(KERNEL),$(call passes,$(k))))

.PHONY: userspace-tests test test-inputs test-build test-debug test-races
.PHONY: test-all test-scale test-install soak soak-pressure coverage demo
test-inputs: userspace userspace-tests selftests $(ORACLES)

test-build:
	@selftests/vm/setup vm test libuv $(arm64)
	@$(MAKE) -s $(JOBS) test-inputs $(addprefix selftests-,$(variants))

test: test-build ## native tests, then kselftests on 6.1 and 6.12; TESTS=, KERNEL=
	$(foreach name,$(filter-out $(HOST_TESTS),$(TESTS)), \
		$(if $(filter $(name)%,$(TEST_PROGRAMS) $(TEST_SCRIPTS)),, \
			$(error No test's name starts with $(name))))
	@$(RUNNER) $(RUNNER_FLAGS) $(HOST_TESTS:%=--make test-%) \
		$(foreach k,$(KERNEL),--guest '$(k) $(call passes,$(k))') \
		$(TEST_PROGRAMS) $(TEST_SCRIPTS)

test-debug:
	@$(MAKE) test KERNEL=debug HOST_TESTS=

RACE_TESTS = $(foreach name,$(basename $(notdir $(TEST_SOURCES))), \
	$(if $(findstring race,$(name))$(findstring channel,$(name))$(findstring lane_,$(name)),$(name))) intern fuzz

test-races:
	@$(MAKE) test KERNEL=kcsan HOST_TESTS= TESTS='$(or $(TESTS),$(filter-out trace_%,$(RACE_TESTS)))'

# With the repeats, a slow host keeps the debug guest busy past the runner's usual limit.
test-all: ## test and test-debug, on more kernels and architectures
	@$(MAKE) test REPEATS=1 KERNEL='debug 6.1 6.12 rt arm64 arm64-16k newest' \
		HOST_TESTS='native model native-arm64 native-s390x' \
		RUNNER_FLAGS='--timeout=7200 $(RUNNER_FLAGS)'
	@$(MAKE) test-compat COMPAT_LATER=
	@$(MAKE) test-scaling
	@$(MAKE) test-bochs
	@$(MAKE) fuzz-library
	@$(MAKE) fuzz-cli

test-scale:
	@$(MAKE) test KERNEL=6.12 HOST_TESTS= PASSES=scale RUNNER_FLAGS=--memory=7G

test-install: deb
	@selftests/vm/setup vm install
	@selftests/install/fetch >/dev/null
	@$(RUNNER) --timeout=7200 --guest '6.1 deb-b3ad7e5' --guest '6.12 deb-1a4117f / clone' install

BSLICE_FUZZ_OPS ?= 1000000
BSLICE_FUZZ_JOBS ?= 4
BSLICE_FUZZ_SEED ?= $(shell date +%s)
BSLICE_PRESSURE_SECONDS ?= 120

SOAK = $(MAKE) test KERNEL=debug PASSES=root RUNNER_FLAGS=--timeout=0 \
	$(foreach v,JOBS SEED,BSLICE_FUZZ_$(v)=$(BSLICE_FUZZ_$(v)))

soak:
	+@$(SOAK) TESTS=fuzz BSLICE_FUZZ_OPS=$(BSLICE_FUZZ_OPS)
	@$(MAKE) soak-pressure
	@$(MAKE) soak-peers

soak-pressure:
	+@$(SOAK) TESTS='fuzz neighbour' BSLICE_FUZZ_OPS=40000 BSLICE_FUZZ_PRESSURE=1 \
		BSLICE_PRESSURE_SECONDS=$(BSLICE_PRESSURE_SECONDS)

coverage:
	@rm -rf $(O)/coverage $(O)/kmod/*-gcov
	@$(MAKE) test-debug BSLICE_GCOV=1 PASSES='$(PASSES.debug) gcov'
	@python3 -B selftests/runner/coverage.py $(O)/kmod/*-gcov $(O)/coverage

demo: ## show the main job in a guest, on FILE if given
	@selftests/vm/run -- sh -c 'exec "$$BSLICE_BUILD/examples/demo" "$$@"' demo \
		$(if $(FILE),"$(FILE)") </dev/null
