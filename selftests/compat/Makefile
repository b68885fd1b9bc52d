# SPDX-License-Identifier: GPL-2.0-only
# Checks that what was built against the release still works. The release's own
# tests stand in for users' programs. They are compiled with its headers and
# linked with its libbslice.so, but load today's when they run.

RELEASE_COMMIT := b3ad7e5
RELEASE := $(O)/compat/release
RELEASE_MAKE = $(MAKE) -C $(RELEASE) O=build CFLAGS=-O1
RELEASE_TESTS = $(call selected,$(filter-out %_scale_test %_debug_test, \
	$(basename $(wildcard $(RELEASE)/selftests/*_test.c))) fuzz_test)
release_objects = $(patsubst $(RELEASE)/%.c,build/%.o,$(wildcard $(RELEASE)/selftests/$(1)))

$(RELEASE)/.unpacked:
	@git cat-file -e $(RELEASE_COMMIT) || \
		{ echo 'This needs the history: try "git fetch --unshallow".' >&2; exit 1; }
	@mkdir -p $(@D)
	git archive $(RELEASE_COMMIT) | tar -x -C $(@D)
	@touch $@

# The release's rules link statically, so its tests are linked here.
$(O)/compat/%_test: OBJECTS = $(call release_objects,$(if $(filter fuzz,$*),fuzz/*,$*_test).c)
$(O)/compat/%_test: | release-files
	+$(RELEASE_MAKE) $(OBJECTS)
	$(CC) -pthread -o $@ $(OBJECTS:%=$(RELEASE)/%) -L$(RELEASE)/build/lib -lbslice

$(O)/selftests/older_module_test: $(call objects_in,selftests/compat) $(SUPPORT) $(LIBBSLICE_SO)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^

.PHONY: release-files compat-build run-compat test-compat
release-files:
	+$(RELEASE_MAKE) KDIR=$$(selftests/vm/kernel 6.12)/build \
		module userspace oracles build/selftests/include/kselftest_harness.h

compat-build: $(RELEASE_TESTS:%=$(O)/compat/%) $(O)/selftests/older_module_test

run-compat:
	@$(RUNNER) --guest '6.12 old-programs old-module' \
		$(RELEASE_TESTS) $(call selected,older_module_test)

# Make has to start again to see the files that were unpacked.
test-compat: $(RELEASE)/.unpacked ## the release's programs and module with today's
	@selftests/vm/setup vm test
	@$(MAKE) -s $(JOBS) compat-build
	@$(MAKE) run-compat
