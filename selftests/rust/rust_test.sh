#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The Rust crate's tests and misuses, its example, and the programs of docs/rust.md.

# shellcheck source=../support/tap.sh
. selftests/support/tap.sh

built=$BSLICE_BUILD/selftests/rust

# Some tests fork or use up descriptors, which would disturb others.
suite rust 'test * ... *' '* ... ok' "$built/bin/tests" --test-threads=1

# Each line that ends in "// CODE" must give that error, and no other line any.
for file in "$top"/selftests/rust/misuse/*.rs; do
	name=${file##*/}
	expected=$(grep -n '// E[0-9]*$' "$file" | sed 's/:.* / /')
	found=$(sed -n 's/^[^:]*:\([0-9]*\):[0-9]*: error\[\?\([E0-9]*\).*/\1 \2/p' \
		"$built/$name.errors" | sort -n | uniq)
	equal "the misuses in $name do not compile" "$found" "${expected:?}"
done

prints 'waits under tokio' $'2000 replies, 2048000 bytes, on channels\n' "$built/bin/tokio_echo"

for expected in "$built"/src/bin/*.out; do
	prints_file "docs/rust.md: ${expected##*/}" "$expected" "$built/bin/$(basename "$expected" .out)"
done

finish
