# SPDX-License-Identifier: GPL-2.0-only
# What python_test.sh needs.

userspace-tests: python
