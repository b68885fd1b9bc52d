# SPDX-License-Identifier: MIT
# The benchmark: text natively, then sharing in a guest.

BENCH := $(O)/bench

# Aligned code keeps the two sides of a comparison from differing by placement.
$(BENCH)/worker.o $(BENCH)/bslice.o: $(BENCH)/%.o: userspace/bench/%.c
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -Wall -Wextra -Wno-unused-parameter -Werror -MMD -MP \
		$(LIBBSLICE_CPPFLAGS) -Ikmod/utf8 -falign-functions=64 -falign-loops=32 \
		$(CFLAGS) -c -o $@ $<

$(BENCH)/bslice: $(BENCH)/bslice.o $(BENCH)/worker.o $(O)/native/libutf8.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

.PHONY: bench bench-text
bench-text: $(BENCH)/bslice
	@selftests/vm/setup test
	@userspace/bench/build-peers $(BENCH)
	@python3 -B userspace/bench/compare.py $(BENCH) $(CORPUS)

# One half after the other, even under -j: each wants a quiet machine.
bench: ## measure against the peers, on generated text or CORPUS/*.txt
	+@$(MAKE) bench-text
	+@$(MAKE) bench-guest
	@echo
	@cat $(BENCH)/text.about $(BENCH)/text.rows $(BENCH)/guest.rows

-include userspace/bench/guest/Makefile
-include $(BENCH)/worker.d $(BENCH)/bslice.d
