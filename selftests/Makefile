# SPDX-License-Identifier: GPL-2.0-only
# Builds the kselftests. selftests/runner/Makefile runs them.

-include selftests/oracle/Makefile
include selftests/cli/fixtures/Makefile

# Each NAME_test.c in these folders is a program. It is linked with the folder's
# other sources, and with what it uses of selftests/support.
TEST_FOLDERS := $(addprefix selftests/,device lib cli fuzz differential)
TEST_SOURCES := $(wildcard $(TEST_FOLDERS:=/*_test.c))

# TESTS="slice cli" keeps the tests whose names start so.
selected = $(filter $(or $(addsuffix %,$(TESTS)),%),$(notdir $(1)))
TEST_PROGRAMS := $(call selected,$(basename $(TEST_SOURCES)))
TEST_SCRIPTS := $(call selected,$(wildcard selftests/*/*_test.sh))

HARNESS := $(O)/selftests/include/kselftest_harness.h
SUPPORT := $(O)/selftests/support/support.a
SELFTEST_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Iuapi -Iselftests/support \
	-isystem $(dir $(HARNESS)) $(LIBBSLICE_CPPFLAGS)

objects_in = $(patsubst %.c,$(O)/%.o,$(wildcard $(addsuffix /*.c,$(1:/=))))
SELFTEST_OBJECTS := $(call objects_in,$(TEST_FOLDERS) selftests/support selftests/compat)

# The harness's half minute for each test is too little for a busy emulator. Its
# globals become static so that several files of a program can include it.
$(HARNESS): selftests/Makefile
	@mkdir -p $(@D)
	from=$$(selftests/vm/kernel-source 6.12)/tools/testing/selftests && \
	cp $$from/kselftest.h $(@D) && \
	sed -E -e 's/^#define (TEST_TIMEOUT_DEFAULT) 30/#ifndef \1\n#define \1 180\n#endif/' \
		-e 's/^(void __|struct (.*__active_test;|__fixture_metadata \{))/static &/' \
		$$from/$(@F) >$@

$(SELFTEST_OBJECTS) $(NATIVE_TESTS:=.o): | $(HARNESS)
$(SELFTEST_OBJECTS): $(O)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) -Wall $(SELFTEST_CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(SUPPORT): $(call objects_in,selftests/support)
	$(RM) $@
	$(AR) rcs $@ $^

# The programs of all folders are built into one, where the runner finds them.
define test_program
$(O)/selftests/$(basename $(notdir $(1))): $(O)/$(1:.c=.o) \
		$(filter-out %_test.o,$(call objects_in,$(dir $(1)))) $(SUPPORT) $(LIBBSLICE_A)
	$$(CC) $$(CFLAGS) $$(LDFLAGS) -pthread -o $$@ $$^
endef
$(foreach source,$(TEST_SOURCES),$(eval $(call test_program,$(source))))

-include $(SELFTEST_OBJECTS:.o=.d)

# The same programs built otherwise. gcc-multilib, which only adds the include
# path given here, conflicts with cross compilers.
M32_CC = $(CC) -m32 -idirafter /usr/include/x86_64-linux-gnu
ASAN_CFLAGS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all

.PHONY: selftests selftests-m32 selftests-asan selftests-arm64
selftests: $(TEST_PROGRAMS:%=$(O)/selftests/%)
	@:

selftests-m32:
	+$(MAKE) O=$(O)/m32 CC='$(M32_CC)' selftests $(O)/m32/bin/bslice \
		TEST_PROGRAMS='$(filter-out %_scale_test %_debug_test,$(TEST_PROGRAMS))'

selftests-asan:
	+$(MAKE) O=$(O)/asan CFLAGS='$(ASAN_CFLAGS)' selftests \
		TEST_PROGRAMS='$(filter lib_%,$(TEST_PROGRAMS))'

selftests-arm64:
	+$(ARM64_MAKE) selftests
	ln -sfT ../oracle $(O)/arm64/oracle

include selftests/runner/Makefile
include selftests/compat/Makefile
-include selftests/lib/Makefile
-include selftests/bochs/Makefile
-include $(wildcard selftests/libfuzzer/*.mk)
