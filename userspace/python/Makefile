# SPDX-License-Identifier: MIT
# The Python package, built in $(O)/python for the tests and for Debian's package.
# pip uses setup.py instead.

# The system's interpreter is the one that has the system's numpy.
BSLICE_PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
python_config = $(shell $(BSLICE_PYTHON) -c 'import sys, sysconfig; print($(1))')

PYTHON_DIR := $(O)/python
PYTHON_CORE := $(PYTHON_DIR)/bslice/_core.so
PYTHON_C := $(wildcard userspace/python/src/*.c)
PYTHON_OBJECTS := $(PYTHON_C:%.c=$(O)/%.o)
PYTHON_FILES := $(patsubst userspace/python/%,$(PYTHON_DIR)/%, \
	$(wildcard $(addprefix userspace/python/bslice/*.,py pyi typed)))
PYTHON_CPPFLAGS = $(LIBBSLICE_CPPFLAGS) -D_FILE_OFFSET_BITS=64 \
	-isystem $(call python_config,sysconfig.get_path("include"))

.PHONY: python check-python
python: $(PYTHON_DIR)/python3

$(PYTHON_OBJECTS): $(O)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PYTHON_CPPFLAGS) $(CPPFLAGS) $(USERSPACE_CFLAGS) -Wno-unused-parameter \
		-Wno-missing-field-initializers -fPIC -fvisibility=hidden $(CFLAGS) \
		-MMD -MP -c -o $@ $<

$(PYTHON_CORE): $(PYTHON_OBJECTS) $(LIBBSLICE_A)
	@mkdir -p $(@D)
	$(USERSPACE_LINK) -shared -Wl,--exclude-libs,ALL $^

$(PYTHON_FILES): $(PYTHON_DIR)/%: userspace/python/%
	@install -D -m 644 $< $@

# Runs the interpreter with the package on its path. Guests keep no bytecode that
# they compile, so that is made here.
$(PYTHON_DIR)/python3: $(PYTHON_CORE) $(PYTHON_FILES)
	$(BSLICE_PYTHON) -m compileall -q $(@D)
	printf '#!/bin/sh\nPYTHONPATH=%s exec %s "$$@"\n' '$(abspath $(@D))' \
		'$(call python_config,sys.executable)' >$@
	chmod +x $@

PYTHON_MYPY = mypy --strict --no-error-summary --cache-dir $(O)/mypy

check-python:
	+$(MAKE) python CFLAGS='-O2 -Werror'
	printf '%s\n' $(PYTHON_C) | xargs -P $$(nproc) -I{} clang-tidy --quiet \
		--checks=-misc-unused-parameters {} -- -std=gnu11 $(PYTHON_CPPFLAGS)
	$(PYTHON_MYPY) userspace/python/bslice userspace/bench/python/*.py
	cd $(PYTHON_DIR) && ./python3 -m mypy.stubtest --concise \
		--allowlist $(CURDIR)/userspace/python/stubtest-allowed bslice._core

-include $(PYTHON_OBJECTS:.o=.d)
