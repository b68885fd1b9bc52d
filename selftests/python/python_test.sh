#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# python_test.sh [unittest's arguments]
#
# The Python package's tests. Python is slow to start in a guest, so they share one
# interpreter. Nothing in the package depends on the kernel's version, and on 6.1
# only the manual's programs run, which cover each kind of object.

TAP_TIMEOUT=${TAP_TIMEOUT:-900}
# shellcheck source=../support/tap.sh
. selftests/support/tap.sh

case $#:$(uname -r) in
0:6.1.*) set -- test_manual ;;
0:*) set -- discover ;;
esac
cd "$top/selftests/python" || exit
suite python '@(* ... @(ok|FAIL|ERROR)|ok)' '*ok' \
	env -u LC_ALL "$BSLICE_BUILD/python/python3" -B -W error -X faulthandler -m unittest "$@" -v
# After a skip or an expected failure, "OK" is not alone on its line.
[[ $err == *$'\nRan '"$((tests - 1)) test"*$'\nOK\n' ]]
tap $? 'python counted the same tests, and skipped none'
finish
