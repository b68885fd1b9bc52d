#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The Go module's tests, and the programs of docs/go.md.

# shellcheck source=../support/tap.sh
. selftests/support/tap.sh

built=$BSLICE_BUILD/selftests/go

go_tests race "$built/race.test"
go_tests 386 "$built/386.test"

for expected in "$built"/manual/*.out; do
	prints_file "docs/go.md: ${expected##*/}" "$expected" "$built/manual/bin/$(basename "$expected" .out)"
done

finish
