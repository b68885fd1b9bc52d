#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The Go module's tests, and the programs of docs/go.md.

# shellcheck source=../support/tap.sh
. selftests/support/tap.sh

built=$BSLICE_BUILD/selftests/go

go_tests race "$built/race.test"
go_tests 386 "$built/386.test"

# Connections again, as on a machine with no module.
suite no-module '--- *' '--- PASS*' \
	env GORACE='halt_on_error=1 atexit_sleep_ms=0' BSLICE_TEST_NO_MODULE=1 \
	unshare --mount sh -c 'mount -t tmpfs none /dev && exec "$@"' sh \
	"$built/race.test" -test.v -test.timeout=8m -test.run='^TestConn'

for expected in "$built"/manual/*.out; do
	prints_file "docs/go.md: ${expected##*/}" "$expected" "$built/manual/bin/$(basename "$expected" .out)"
done

finish
