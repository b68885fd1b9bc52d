# SPDX-License-Identifier: MIT
# Users build the crate with cargo. This serves the fragments that build programs on it.
# The top Makefile includes this.

# Debian's toolchain is the oldest that the crate supports, so it comes before rustup's.
RUST_BIN ?= /usr/bin
RUST_ENV = PATH=$(RUST_BIN):$$PATH MAKEFLAGS= CARGO_HOME=$(abspath $(O))/cargo-home
RUST_SOURCES := $(wildcard $(addprefix userspace/,rust/Cargo.toml rust/*.rs rust/src/*.rs \
	lib/*.[ch] include/*.h include/*/*.h) uapi/*/*.h kmod/utf8/*)
