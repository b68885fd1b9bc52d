# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# Prints TAP for every script, and for the Go and Python tests that they run.

tests=0 failures=0

# tap STATUS NAME: one test, which has passed if STATUS is 0.
tap() {
	tests=$((tests + 1))
	if [ "$1" != 0 ]; then
		failures=$((failures + 1))
		printf 'not '
	fi
	echo "ok $tests $2"
}

finish() {
	echo "1..$tests"
	[ $failures = 0 ]
}
