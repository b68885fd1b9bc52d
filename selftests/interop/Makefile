# SPDX-License-Identifier: GPL-2.0-only
# Builds what interop_test.sh runs, on the host. The top Makefile includes this.

INTEROP := $(O)/selftests/interop

ifneq ($(filter interop_test.sh,$(TEST_SCRIPTS)),)
userspace-tests: python $(addprefix $(INTEROP)/,driver go-peer c-peer c32-peer)
endif

$(INTEROP)/driver: $(wildcard selftests/interop/*_test.go)
	cd selftests/interop && $(GO_ENV) $(GO) test -vet=off -c -o $(abspath $@)
	@touch $@

$(INTEROP)/go-peer: selftests/interop/go/peer.go $(GO_SOURCES)
	cd selftests/interop && $(GO_ENV) $(GO) build -o $(abspath $@) ./go
	@touch $@

$(INTEROP)/c-peer: selftests/interop/c/peer.c $(LIBBSLICE_A)
	@mkdir -p $(@D)
	$(USERSPACE_LINK) $(USERSPACE_CPPFLAGS) $(USERSPACE_CFLAGS) $^

$(INTEROP)/c32-peer: selftests/interop/c/peer.c $(LIBBSLICE_A)
	@mkdir -p $(@D)
	$(M32_CC) $(USERSPACE_CPPFLAGS) $(USERSPACE_CFLAGS) -Ikmod/utf8 -O1 -o $@ $< \
		$(filter-out %/old_symbols.c,$(wildcard userspace/lib/*.c))
