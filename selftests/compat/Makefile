# SPDX-License-Identifier: GPL-2.0-only
# Checks that what was built against a release still works. Each release's own
# tests stand in for users' programs, and are called RELEASE/TEST here.

RELEASES := b3ad7e5 1a4117f
COMPAT := $(O)/compat

# Today's tests have nearly the same cases as these, so only test-all runs them:
# the slow ones, and those of the older release that the newer has too.
COMPAT_LATER ?= b3ad7e5/% $(addprefix 1a4117f/,%_race_test %_oracle_test fuzz_test \
	memfd_% neighbour_% unload_% examples_% manual_% interop_%)
COMPAT_ALWAYS := b3ad7e5/abi_test b3ad7e5/lib_%

tests_of = $(addprefix $(1)/,$(call selected,$(patsubst %.c,%, \
	$(filter-out $(COMPAT)/$(1)/selftests/native/% $(COMPAT)/$(1)/selftests/compat/%, \
		$(wildcard $(addprefix $(COMPAT)/$(1)/selftests/,*_test.c */*_test.c */*_test.sh))))))
RELEASED = $(filter-out %_scale_test %_debug_test \
	$(shell awk '$$2 == "*" { print $$1 }' selftests/compat/left-out), \
	$(foreach release,$(RELEASES),$(call tests_of,$(release))))
COMPAT_TESTS = $(filter $(COMPAT_ALWAYS),$(RELEASED)) \
	$(filter-out $(COMPAT_ALWAYS) $(if $(TESTS),,$(COMPAT_LATER)),$(RELEASED))

$(COMPAT)/%/.unpacked:
	@git cat-file -e $* || \
		{ echo 'This needs the history: try "git fetch --unshallow".' >&2; exit 1; }
	@mkdir -p $(@D)
	git archive $* | tar -x -C $(@D)
	@touch $@

# The releases link statically, and their commands and packages stay so, as shipped.
# Their C tests get libbslice.so ahead of the archive, and load today's when they run.
# lib_memory_test cannot, since it wraps the library's calls at link time.
$(RELEASES:%=compat-%): CHOSEN = $(notdir $(filter $*/%,$(COMPAT_TESTS)))
$(RELEASES:%=compat-%): RELEASE_MAKE = $(MAKE) -C $(COMPAT)/$* O=build CFLAGS=-O1 \
	GO_CACHE=$(GO_CACHE) TEST_SCRIPTS='$(filter %.sh,$(CHOSEN))'
$(RELEASES:%=compat-%): compat-%:
	+$(RELEASE_MAKE) KDIR=$$(selftests/vm/kernel 6.12)/build module test-inputs \
		TEST_PROGRAMS='$(filter lib_memory_test,$(CHOSEN))'
	+$(RELEASE_MAKE) selftests TEST_PROGRAMS='$(filter-out %.sh,$(CHOSEN))' \
		LDFLAGS='-Wl,--no-as-needed build/lib/libbslice.so'

OLDER_TESTS := $(addprefix $(O)/selftests/,older_module_test older_receiver_test)

$(OLDER_TESTS): $(O)/selftests/%: $(O)/selftests/compat/%.o $(SUPPORT) $(LIBBSLICE_SO)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^

.PHONY: $(RELEASES:%=compat-%) run-compat test-compat
run-compat:
	@$(RUNNER) $(RUNNER_FLAGS) --guest '6.12 $(or $(PASSES),old-programs $(RELEASES:%=module-%))' \
		$(COMPAT_TESTS) $(call selected,$(OLDER_TESTS))

# Make has to start again to see the files that were unpacked.
test-compat: $(RELEASES:%=$(COMPAT)/%/.unpacked)
	@selftests/vm/setup vm test
	@$(MAKE) -s $(JOBS) $(RELEASES:%=compat-%) $(OLDER_TESTS)
	@$(MAKE) run-compat
