# SPDX-License-Identifier: GPL-2.0-only
# Builds what parsers_test.sh runs, on the host. The top Makefile includes this.

ifneq ($(filter parsers_test.sh,$(TEST_SCRIPTS)),)
userspace-tests: $(O)/selftests/parsers/parse
endif

$(O)/selftests/parsers/parse: selftests/parsers/parse.cc $(LIBBSLICE_A)
	@mkdir -p $(@D)
	$(CXX) -O1 -Wall -Wextra $(LIBBSLICE_CPPFLAGS) $(LDFLAGS) -pthread -o $@ $^ \
		-lsimdjson -lcjson
