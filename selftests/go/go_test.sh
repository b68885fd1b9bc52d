#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The Go module's tests, and the programs of docs/go.md.

# shellcheck source=../support/tap.sh
. selftests/support/tap.sh

built=$BSLICE_BUILD/selftests/go

# The race detector is slow, so it tries fewer kinds of connection unless asked.
short=-test.short
[[ -z ${BSLICE_GO_LONG-} ]] || short=-test.short=false

go_tests race "$built/race.test" "$short"
go_tests 386 "$built/386.test"

# Connections again, as on a machine with no module.
suite no-module '--- *' '--- PASS*' \
	env BSLICE_TEST_NO_MODULE=1 \
	unshare --mount sh -c 'mount -t tmpfs none /dev && exec "$@"' sh \
	"$built/386.test" -test.v -test.timeout=8m -test.run='^TestConn'

for expected in "$built"/manual/*.out; do
	prints_file "docs/go.md: ${expected##*/}" "$expected" "$built/manual/bin/$(basename "$expected" .out)"
done

finish
