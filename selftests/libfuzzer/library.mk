# SPDX-License-Identifier: GPL-2.0-only
# Fuzzes the library's receiving calls on the host, which needs no module.

LIBRARY_FUZZ_SECONDS ?= 20
LIBRARY_FUZZ := $(O)/libfuzzer/library
LIBRARY_FUZZ_CFLAGS := -O1 -g -fsanitize=address,undefined,fuzzer-no-link \
	-fno-sanitize-recover=all

# Builds and runs the fuzzer $(1), with inputs of up to $(2) bytes.
define fuzz_library
	clang $(LIBRARY_FUZZ_CFLAGS) -fsanitize=fuzzer -Wall -D_GNU_SOURCE \
		$(LIBBSLICE_CPPFLAGS) -Wl,--wrap=ioctl -o $(LIBRARY_FUZZ)/$(1) \
		selftests/libfuzzer/$(1).c $(LIBRARY_FUZZ)/lib/libbslice.a
	$(LIBRARY_FUZZ)/$(1) -max_total_time=$(LIBRARY_FUZZ_SECONDS) -max_len=$(2) \
		-len_control=0 -verbosity=0 -print_final_stats=1 -artifact_prefix=$(LIBRARY_FUZZ)/
endef

.PHONY: fuzz-library
fuzz-library:
	@selftests/vm/setup libfuzzer
	@$(MAKE) -s $(JOBS) O=$(LIBRARY_FUZZ) CC=clang CFLAGS='$(LIBRARY_FUZZ_CFLAGS)' \
		$(LIBRARY_FUZZ)/lib/libbslice.a
	$(call fuzz_library,peer,128)
	$(call fuzz_library,conn,512)
