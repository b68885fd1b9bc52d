# SPDX-License-Identifier: GPL-2.0-only
# Builds every Rust program, on the host. The top Makefile includes this.

RUST := $(O)/selftests/rust
RUST_PROGRAMS := $(wildcard selftests/rust/*/*.rs selftests/interop/rust/*.rs \
	userspace/bench/rust/*.rs userspace/examples/*.rs)
CARGO = cd $(RUST) && $(RUST_ENV) CARGO_TARGET_DIR=target cargo

ifneq ($(filter rust_test.sh interop_test.sh,$(TEST_SCRIPTS)),)
userspace-tests: $(RUST)/bin/tests
endif

# tokio comes from Debian's package.
$(RUST)/Cargo.toml: selftests/rust/Cargo.toml.in selftests/rust/manual.awk docs/rust.md
	@selftests/vm/setup rust
	@rm -rf $(@D)/src $(@D)/Cargo.lock && mkdir -p $(@D)/src/bin $(@D)/.cargo
	@printf '%s\n' 'source.crates-io.replace-with = "debian"' \
		'source.debian.directory = "/usr/share/cargo/registry"' >$(@D)/.cargo/config.toml
	@awk -v to=$(@D)/src/bin -f selftests/rust/manual.awk docs/rust.md
	@sed 's|@TOP@|$(CURDIR)|' $< >$@

# Cargo puts a hash in the name of a test program. The misuses are compiled here too, and
# rust_test.sh judges the errors.
$(RUST)/bin/tests: $(RUST)/Cargo.toml $(RUST_SOURCES) $(RUST_PROGRAMS)
	$(CARGO) build --quiet --offline --features tokio --package programs --package bslice \
		--lib --bins --test tests --message-format json-render-diagnostics >built.json
	@rm -rf $(@D) && mkdir $(@D)
	@sed -n 's/.*"executable":"\([^"]*\)".*/\1/p' $(RUST)/built.json | xargs cp -t $(@D)
	@for file in selftests/rust/misuse/*.rs; do \
		$(RUST_ENV) rustc --edition 2021 --crate-type lib --emit metadata -A warnings \
			--error-format short --out-dir $(RUST) -L $(RUST)/target/debug \
			--extern bslice $$file 2>$(RUST)/$${file##*/}.errors || :; \
	done
	@mv $@-* $@

$(O)/bench/rust-stream: $(RUST)/Cargo.toml $(RUST_SOURCES) userspace/bench/rust/stream.rs
	$(CARGO) build --quiet --offline --release --bin stream
	install -D $(RUST)/target/release/stream $@

.PHONY: check-rust test-rust
check-rust: $(RUST)/Cargo.toml
	@grep -qx 'version = "$(VERSION)"' userspace/rust/Cargo.toml || \
		{ echo 'userspace/rust/Cargo.toml must have version $(VERSION)' >&2; false; }
	@export CFLAGS=-O0 RUSTDOCFLAGS=-Dwarnings && \
		($(CARGO) clippy --quiet --offline --features tokio --bins --test tests -- -Dwarnings) && \
		($(CARGO) doc --quiet --offline --no-deps --package bslice)
	@# Clippy passes over dependencies, and in the crate's own folder it would write a lock file.
	@for root in build.rs src/lib.rs; do \
		$(RUST_ENV) clippy-driver --edition 2021 --emit metadata --out-dir $(RUST) -Dwarnings \
			$$([ $$root = build.rs ] || echo --crate-type lib) userspace/rust/$$root || exit; \
	done

test-all: test-rust
test-rust: ## the Rust tests, built by the newest rustc
	@O=$(O) selftests/rust/newest
