# SPDX-License-Identifier: GPL-2.0-only
# Checks that costs grow as they should, on a clock that counts instructions.

$(O)/selftests/scaling/check: $(wildcard selftests/scaling/*.[ch]) $(SUPPORT) $(LIBBSLICE_A)
	@mkdir -p $(@D)
	$(CC) -Wall $(SELFTEST_CPPFLAGS) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $(filter-out %.h,$^)

.PHONY: test-scaling
test-scaling:
	@selftests/vm/setup vm test
	@$(MAKE) -s $(JOBS) $(O)/selftests/scaling/check
	@O=$(O) selftests/vm/run --icount -- $(O)/selftests/scaling/check $(CASES) </dev/null
