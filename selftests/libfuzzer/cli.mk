# SPDX-License-Identifier: GPL-2.0-only
# Fuzzes the command's argument parsers on the host, which needs no module.

CLI_FUZZ_SECONDS ?= 20
CLI_FUZZ := $(O)/libfuzzer/cli
CLI_FUZZ_CFLAGS := -O1 -g -fsanitize=address,undefined,fuzzer-no-link \
	-fno-sanitize-recover=all
CLI_FUZZ_OBJECTS = $(filter-out %/main.o,$(CLI_OBJECTS:$(O)/%=$(CLI_FUZZ)/%))
CLI_FUZZ_WRAPPED := input_open need_device socket sigaction opendir access exit calloc

# The objects are first linked by themselves, so that only their calls are renamed.
.PHONY: fuzz-cli
fuzz-cli: $(O)/userspace/cli/help.c $(LIBBSLICE_A)
	@selftests/vm/setup libfuzzer
	@$(MAKE) -s $(JOBS) O=$(CLI_FUZZ) CC=clang CFLAGS='$(CLI_FUZZ_CFLAGS)' $(CLI_FUZZ_OBJECTS)
	$(LD) -r $(CLI_FUZZ_WRAPPED:%=--wrap=%) -o $(CLI_FUZZ)/commands.o $(CLI_FUZZ_OBJECTS)
	clang $(CLI_FUZZ_CFLAGS) -fsanitize=fuzzer -Wall -D_GNU_SOURCE -Iuserspace/cli \
		$(LIBBSLICE_CPPFLAGS) -o $(CLI_FUZZ)/arguments selftests/libfuzzer/arguments.c \
		$(CLI_FUZZ)/commands.o $^
	grep -oE -e '--[a-z-]*|utf-[0-9a-z]+|ucs[24]' userspace/cli/help.txt | sort -u | \
		sed 's/.*/"&\\x00"/' >$(CLI_FUZZ)/words
	$(CLI_FUZZ)/arguments -max_total_time=$(CLI_FUZZ_SECONDS) -max_len=160 -close_fd_mask=3 \
		-dict=$(CLI_FUZZ)/words -verbosity=0 -print_final_stats=1 -artifact_prefix=$(CLI_FUZZ)/
