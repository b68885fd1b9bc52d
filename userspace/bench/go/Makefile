# SPDX-License-Identifier: MIT
# The go-stream row of the benchmark. It runs in a guest, as "go-stream CLOCK".

$(O)/bench/go-stream: $(GO_SOURCES) $(wildcard userspace/bench/go/*.go)
	cd userspace/bench/go && $(GO_ENV) $(GO) build -o $(abspath $@)
	@touch $@
