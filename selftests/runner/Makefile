# SPDX-License-Identifier: GPL-2.0-only
# Which tests run on which kernel. selftests/runner/guest defines the passes.

PASSES.6.1 := root portable m32
PASSES.6.12 := root portable user asan
PASSES.debug := root debug portable
PASSES.newest := root portable m32
PASSES.arm64 := root portable

KERNEL ?= 6.1 6.12
HOST_TESTS ?= $(if $(TESTS),$(filter native,$(TESTS)),native)

RUNNER = MAKEFLAGS= O=$(O) python3 -B selftests/runner/main.py

passes = $(or $(PASSES),$(PASSES.$(1)),$(error No kernel is called $(1)))
variants = $(filter m32 asan arm64,$(KERNEL) $(foreach k,$(KERNEL),$(call passes,$(k))))

.PHONY: userspace-tests test test-inputs test-build test-debug test-all test-scale test-install soak coverage demo
test-inputs: userspace userspace-tests selftests $(ORACLES)

test-build:
	@selftests/vm/setup vm test $(filter arm64,$(KERNEL))
	@$(MAKE) -s $(JOBS) test-inputs $(addprefix selftests-,$(variants))

test: test-build ## native tests, then kselftests on 6.1 and 6.12; TESTS=, KERNEL=
	$(foreach name,$(filter-out $(HOST_TESTS),$(TESTS)), \
		$(if $(filter $(name)%,$(TEST_PROGRAMS) $(TEST_SCRIPTS)),, \
			$(error No test's name starts with $(name))))
	@$(RUNNER) $(RUNNER_FLAGS) $(HOST_TESTS:%=--make test-%) \
		$(foreach k,$(KERNEL),--guest '$(k) $(call passes,$(k))') \
		$(TEST_PROGRAMS) $(TEST_SCRIPTS)

test-debug: ## the kselftests and fault sweeps under KASAN, lockdep and kmemleak
	@$(MAKE) test KERNEL=debug HOST_TESTS=

test-all: ## test and test-debug, with the newest and arm64 kernels too
	@$(MAKE) test KERNEL='debug 6.1 6.12 arm64 newest' HOST_TESTS='native native-arm64'

test-scale: ## huge arrays and many handles, in a guest of 7 GiB
	@$(MAKE) test KERNEL=6.12 HOST_TESTS= PASSES=scale RUNNER_FLAGS=--memory=7G

test-install: deb ## install in guests, from the packages and from a clone of HEAD
	@selftests/vm/setup vm install
	@selftests/install/fetch >/dev/null
	@$(RUNNER) --timeout=7200 --guest '6.1 deb' --guest '6.12 clone' install

BSLICE_FUZZ_OPS ?= 1000000
BSLICE_FUZZ_JOBS ?= 4
BSLICE_FUZZ_SEED ?= $(shell date +%s)

soak: ## fuzz the debug kernel from several processes, with a new seed
	@$(MAKE) test KERNEL=debug TESTS=fuzz PASSES=root RUNNER_FLAGS=--timeout=0 \
		$(foreach v,OPS JOBS SEED,BSLICE_FUZZ_$(v)=$(BSLICE_FUZZ_$(v)))

coverage: ## the lines of kmod/ that the kselftests reach
	@rm -rf $(O)/coverage $(O)/kmod/*-gcov
	@$(MAKE) test-debug BSLICE_GCOV=1 PASSES='$(PASSES.debug) gcov'
	@python3 -B selftests/runner/coverage.py $(O)/kmod/*-gcov $(O)/coverage

demo: ## show the main job in a guest, on FILE if given
	@selftests/vm/run -- sh -c 'exec "$$BSLICE_BUILD/examples/demo" "$$@"' demo \
		$(if $(FILE),"$(FILE)") </dev/null
