# SPDX-License-Identifier: MIT
# The half of the benchmark that needs the module, and so a guest.

SHARING_SOURCES := $(wildcard userspace/bench/guest/*.[ch])

$(BENCH)/sharing: $(SHARING_SOURCES) $(LIBBSLICE_A) $(O)/native/libutf8.a
	@selftests/vm/setup bench
	@mkdir -p $(@D)
	$(CC) $(USERSPACE_CPPFLAGS) -Ikmod/utf8 -isystem /usr/include/iceoryx/v* \
		$(USERSPACE_CFLAGS) -Wno-missing-field-initializers -Werror $(CFLAGS) \
		$(LDFLAGS) -o $@ $(filter-out %.h,$^) -liceoryx_binding_c

.PHONY: bench-guest bench-one
bench-guest: $(BENCH)/sharing $(BENCH)/go-stream python
	@O=$(O) userspace/bench/guest/measure $< >$(BENCH)/guest.tsv
	@python3 -B userspace/bench/guest/report.py $(BENCH)

CLOCK ?= instructions

# Only the experiments WHAT, by CLOCK: instructions or time.
bench-one: $(BENCH)/sharing $(if $(filter go-%,$(WHAT)),$(BENCH)/go-stream) \
		$(if $(filter python-%,$(WHAT)),python)
	@O=$(O) selftests/vm/run $(if $(filter instructions,$(CLOCK)),--icount) -- \
		$< $(CLOCK) $(WHAT) </dev/null >$(BENCH)/one.tsv
	@python3 -B userspace/bench/guest/one.py <$(BENCH)/one.tsv
