#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The C++ header, its example, and the program of docs/cpp.md.

# shellcheck source=../support/tap.sh
. selftests/support/tap.sh

built=$BSLICE_BUILD/selftests/cpp

suite header '--- *' '--- PASS*' "$built/header"

ulimit -c 0
fails 'with no exceptions, an error that is not taken aborts' 134 'bslice: nothing listens*' \
	"$BSLICE_BUILD/selftests/interop/cpp-peer" ask missing 2>/dev/null

"$examples/json_rpc_server" rpc &
await grep -q ' 00010000 .* rpc$' /proc/net/unix
suite json_rpc_server '--- *' '--- PASS*' "$built/json_rpc_client" rpc

awk -v language=text -f "$top/selftests/cpp/block.awk" "$top/docs/cpp.md" >expected
prints_file docs/cpp.md expected "$built/manual"

finish
