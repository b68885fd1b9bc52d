#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The code in the README and the manual does what they say.

# shellcheck source=../support/tap.sh
. selftests/support/tap.sh

# The pages are read again here, so that code which the build missed fails.
for page in README.md docs/tutorial.md; do
	line=0 before=$tests name=${page##*/}
	while IFS= read -r row; do
		code=$fixtures/manual/${name%.md}-$((++line))
		case $row in
		'```c') prints_file "the program at $page:$line" "$code.out" "$code" ;;
		'```console') prints_file "the commands at $page:$line" "$code.out" sh -e "$code.sh" ;;
		esac
	done <"$top/$page"
	((tests > before)) || result 1 "$page has code"
done

named=$(grep -oP 'bslice_\w+(?=\()' "$top/docs/from-go-and-python.md")
prints 'each call in the table from Go and Python compiles and links' "$named"$'\n' \
	env LD_BIND_NOW=1 "$fixtures/manual/calls"

finish
