# SPDX-License-Identifier: MIT
# The half of the benchmark that needs the module, and so a guest.

SHARING_SOURCES := $(wildcard userspace/bench/guest/*.[ch])

$(BENCH)/sharing: $(SHARING_SOURCES) $(LIBBSLICE_A) $(O)/native/libutf8.a
	@selftests/vm/setup bench
	@mkdir -p $(@D)
	$(CC) $(USERSPACE_CPPFLAGS) -Ikmod/utf8 -isystem /usr/include/iceoryx/v* \
		$(USERSPACE_CFLAGS) -Wno-missing-field-initializers -Werror $(CFLAGS) \
		$(LDFLAGS) -o $@ $(filter-out %.h,$^) -liceoryx_binding_c

$(BENCH)/c-stream: userspace/bench/c/stream.c $(LIBBSLICE_A)
	@mkdir -p $(@D)
	$(USERSPACE_LINK) $(USERSPACE_CPPFLAGS) $(USERSPACE_CFLAGS) $^

.PHONY: bench-guest bench-one
bench-guest: $(BENCH)/sharing $(BENCH)/go-stream python
	@O=$(O) userspace/bench/guest/measure $< >$(BENCH)/guest.tsv
	@python3 -B userspace/bench/guest/report.py $(BENCH)

CLOCK ?= instructions $(if $(ROWS),time)
WHAT ?= $(if $(ROWS),$(shell python3 -B userspace/bench/guest/rows.py $(ROWS)))

by_instructions = selftests/vm/run --timeout 3600 --icount --
by_time = selftests/vm/run --timeout 3600 --

# Only the experiments WHAT, or those of ROWS, by each CLOCK: instructions, time
# or native.
bench-one: $(BENCH)/sharing $(if $(filter go-%,$(WHAT)),$(BENCH)/go-stream) \
		$(if $(filter python-%,$(WHAT)),python)
	@export O=$(O); { $(foreach clock,$(CLOCK),$(by_$(clock)) $< $(clock) $(WHAT) &&) :; } \
		</dev/null >$(BENCH)/one.tsv
	@python3 -B userspace/bench/guest/one.py $(ROWS) <$(BENCH)/one.tsv

bench-guest $(if $(filter rust-%,$(WHAT)),bench-one): $(BENCH)/rust-stream $(BENCH)/c-stream
