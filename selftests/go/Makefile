# SPDX-License-Identifier: GPL-2.0-only
# Builds what go_test.sh runs, on the host. The top Makefile includes this.

GO_TESTS := $(O)/selftests/go
GO_TEST_SOURCES := $(GO_SOURCES) selftests/go/go.mod $(wildcard selftests/go/*.go)

ifneq ($(filter go_test.sh,$(TEST_SCRIPTS)),)
userspace-tests: $(addprefix $(GO_TESTS)/,race.test 386.test manual/bin)
endif

# The race detector needs cgo, though the module does not.
$(GO_TESTS)/race.test: $(GO_TEST_SOURCES)
	@selftests/vm/setup go
	cd selftests/go && $(GO_ENV) CGO_ENABLED=1 $(GO) test -vet=off -race -c -o $(abspath $@)
	@touch $@

$(GO_TESTS)/386.test: $(GO_TEST_SOURCES)
	@selftests/vm/setup go
	cd selftests/go && $(GO_ENV) GOARCH=386 $(GO) test -vet=off -c -o $(abspath $@)
	@touch $@

# The programs become a module of their own, in the way that the page describes.
$(GO_TESTS)/manual/bin: docs/go.md selftests/go/manual.awk $(GO_SOURCES)
	@rm -rf $(@D) && mkdir -p $(@D)
	awk -v to=$(@D) -f selftests/go/manual.awk $<
	cd $(@D) && export $(GO_ENV) && $(GO) mod init manual 2>/dev/null && \
		$(GO) mod edit -require bslice@v0.0.0 -replace bslice=$(abspath userspace/go) && \
		$(GO) build -o bin/ ./...
