# SPDX-License-Identifier: GPL-2.0-only
# The soak of services whose peers flood, stall and die. The top Makefile includes this.

PEERS := $(O)/selftests/soak
PEERS_DRIVER := $(addprefix selftests/soak/,driver.c ledger.c peer.c)
PEERS_HEADERS := $(wildcard selftests/soak/*.h)

BSLICE_SOAK_SECONDS ?= 240

$(PEERS)/driver: $(PEERS_DRIVER)
$(PEERS)/c-service: selftests/soak/service.c
$(PEERS)/driver $(PEERS)/c-service: $(PEERS_HEADERS) $(LIBBSLICE_A)
	@mkdir -p $(@D)
	$(USERSPACE_LINK) $(USERSPACE_CPPFLAGS) $(USERSPACE_CFLAGS) $(filter %.c,$^) $(LIBBSLICE_A)

$(PEERS)/go-service: selftests/soak/go/service.go $(GO_SOURCES)
	cd $(<D) && $(GO_ENV) $(GO) build -o $(abspath $@)
	@touch $@

$(PEERS)/rust-service: selftests/soak/service.rs $(RUST)/Cargo.toml $(RUST_SOURCES)
	$(CARGO) build --quiet --offline --bin soak
	install -D $(RUST)/target/debug/soak $@

.PHONY: soak-peers check-soak
test-all: soak-peers
soak-peers:
	@selftests/vm/setup vm test
	@$(MAKE) -s $(JOBS) python $(addprefix $(PEERS)/,driver c-service go-service rust-service)
	@O=$(O) selftests/vm/run --timeout $$(($(BSLICE_SOAK_SECONDS) + 1800)) -- \
		selftests/soak/run $(BSLICE_SOAK_SECONDS) $(SCENES) </dev/null

check-soak: $(PEERS)/driver $(PEERS)/c-service
	@cd selftests/soak/go && $(GO_ENV) $(GO) vet
