#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Debian's simdjson and cJSON parse messages where they lie.

# shellcheck source=../support/tap.sh
. selftests/support/tap.sh

for way in call lane attach; do
	prints "messages sent by $way are parsed in place" $'533 parsed\n' \
		"$BSLICE_BUILD/selftests/parsers/parse" $way
done
finish
