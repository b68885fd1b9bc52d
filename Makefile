# SPDX-License-Identifier: GPL-2.0-only
# "make help" lists the main targets. Each folder's rules are in its own
# fragment, with paths relative to this folder. Everything is built under $(O).

O ?= build
KDIR ?= /lib/modules/$(shell uname -r)/build
CFLAGS ?= -O2 -g

VERSION := $(shell sed -n '1s/.*(\(.*\)).*/\1/p' debian/changelog)

MAKEFLAGS += --no-builtin-rules --no-print-directory
# Kbuild has an O of its own, which must not get ours.
MAKEOVERRIDES := $(filter-out O=%,$(MAKEOVERRIDES))
.DELETE_ON_ERROR:

# For the targets that build a lot on the way to running it.
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: all
all: userspace module ## bslice.ko for KDIR, the library and the CLI

# Kbuild leaves its objects beside the sources, so each kernel gets a folder of
# links to them.
KERNEL_RELEASE := $(shell cut -s -d'"' -f2 \
	$(wildcard $(KDIR)/include/generated/utsrelease.h) </dev/null)
MODULE_DIR = $(O)/kmod/$(KERNEL_RELEASE)$(if $(BSLICE_GCOV),-gcov)
MODULE_SOURCES := $(wildcard Kbuild uapi/*/*.h kmod/*.[ch] kmod/*/*.[ch] kmod/*/*.include)
KBUILD = $(MAKE) -C $(KDIR) M=$(abspath $(MODULE_DIR))

$(MODULE_DIR)/bslice.ko: $(MODULE_SOURCES) $(wildcard $(KDIR)/Module.symvers)
	$(if $(KERNEL_RELEASE),,$(error No kernel headers in $(KDIR). Install \
		them, name others with KDIR=, or try "make demo", which needs none))
	@mkdir -p $(@D)
	@cp -rsf $(abspath Kbuild uapi kmod) $(@D)
	+$(KBUILD) modules
	@touch $@

.PHONY: module module-file
module-file: $(MODULE_DIR)/bslice.ko

module: $(MODULE_DIR)/bslice.ko
	cp $< bslice.ko

-include userspace/Makefile
-include userspace/python/Makefile
-include userspace/go/Makefile
-include userspace/rust/Makefile
-include userspace/bench/Makefile
-include userspace/cpp/Makefile userspace/bench/cpp/Makefile
-include selftests/native/Makefile
include selftests/vm/Makefile
-include selftests/Makefile
-include $(patsubst %,selftests/%/Makefile,python go interop parsers model scaling)
-include selftests/rust/Makefile
-include selftests/soak/Makefile
-include docs/Makefile
-include selftests/cpp/Makefile
include packaging/Makefile

.PHONY: userspace lint check format clean help
lint: ## check the style of all code, or of FILES
	@selftests/vm/setup lint
	@.ci/style check $(FILES)

check: ## warnings as errors, sparse, clang-tidy, mypy, go vet and clippy
	@selftests/vm/setup vm lint bench libuv
	@O=$(O)/check .ci/check

format: ## format all C, Go and Rust, or FILES
	@.ci/style fix $(FILES)

clean: ## remove what was built, but not the cached kernels
	rm -rf $(O) bslice.ko

help:
	@sed -n 's/^\([a-z_-]*\):.* ## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | \
		expand -t 16
	@echo; echo 'docs/install.md, docs/testing.md and docs/performance*.md have the rest.'
