#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# python_test.sh [unittest's arguments]
#
# The Python package's tests. Python is slow to start in a guest, so they share one
# interpreter. Nothing in the package depends on the kernel's version, and on 6.1
# only the manual's programs run, which cover each kind of object.

set -eu
case $#:$(uname -r) in
0:6.1.*) set -- test_manual ;;
0:*) set -- discover ;;
esac
cd "$(dirname "$0")"
exec timeout "${TAP_TIMEOUT:-900}" "$BSLICE_BUILD/python/python3" -B -W error -X faulthandler \
	main.py "$@"
