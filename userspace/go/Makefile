# SPDX-License-Identifier: MIT
# The Go module needs no build. This checks it, and serves the fragments that build
# programs on it. The top Makefile includes this.

GO ?= go
GO_SOURCES := userspace/go/go.mod $(wildcard userspace/go/*.go userspace/go/internal/*/*.go)
GO_MODULES := userspace/go selftests/go selftests/interop userspace/bench/go
GO_CACHE ?= $(abspath $(O))/go-cache
# A checkout may belong to another user, and git then refuses to describe it.
GO_ENV = GOCACHE=$(GO_CACHE) GOFLAGS=-buildvcs=false GOPROXY=off GOWORK=off CGO_ENABLED=0

include userspace/bench/go/Makefile

.PHONY: check-go
check-go:
	@selftests/vm/setup go
	@for module in $(GO_MODULES); do \
		(cd $$module && $(GO_ENV) $(GO) vet ./...) || exit; \
	done
	@cd userspace/go && for arch in 386 arm64; do \
		$(GO_ENV) GOARCH=$$arch $(GO) vet ./... || exit; \
	done
	@mkdir -p $(O)
	@$(GO_ENV) $(GO) run selftests/go/layouts/main.go <userspace/go/internal/uapi/uapi.go \
		>$(O)/go-layouts.c
	@$(CC) -Iuapi -fsyntax-only $(O)/go-layouts.c
