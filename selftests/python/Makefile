# SPDX-License-Identifier: GPL-2.0-only
# What python_test.sh needs, and the Python tests that are too slow for it.

userspace-tests: python

# The oldest and the newest that docs/python.md claims.
PYTHON_VERSIONS ?= 3.10 3.14

.PHONY: test-python
test-all: test-python
test-python: python ## the slow Python tests, and all of them on the oldest and newest Python
	@O=$(O) selftests/python/versions $(PYTHON_VERSIONS)
