# SPDX-License-Identifier: MIT
# The benchmark's entrants in Go.

$(O)/bench/go-stream: $(GO_SOURCES) $(wildcard userspace/bench/go/*.go)
	cd userspace/bench/go && $(GO_ENV) $(GO) build -o $(abspath $@)
	@touch $@
