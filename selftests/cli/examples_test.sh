#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The programs in userspace/examples that use sockets.

# shellcheck source=../support/tap.sh
. selftests/support/tap.sh

peer=$fixtures/peer

# facts NAME: sets bytes, runes and validity to Go's for that text.
facts() {
	local line valid

	read -r line <"$texts/$1.count"
	read -r _ _ _ bytes _ runes _ valid _ <<<"${line//[\",\}]/}"
	validity=invalid
	[[ $valid != true ]] || validity=valid
}

run "$examples/demo"
gave 'demo overwrites the slice and not the string' 0 \
	'1.*2.*slice:  "Good*3.*4.*slice:  "####*string: "Good morning*5.*UCS-4, valid UTF-8.'$'\n' ''
facts latin1
run "$examples/demo" "$texts/latin1.txt"
gave 'demo on invalid text' 0 "*reports $bytes bytes, $runes runes, *invalid UTF-8 at byte 2.*" ''
run "$examples/demo" /dev/null
gave 'demo on an empty file' 0 '*reports 0 bytes, 0 runes*' ''
fails 'demo reports a missing file' 1 '*absent: No such file*' "$examples/demo" absent

for name in pages broken empty; do
	facts $name
	slurp text "$texts/$name.txt"
	prints "producer and consumer carry $name.txt" "$runes runes, $validity"$'\n'"$text" \
		meet "$examples/consumer" sock -- "$examples/producer" sock <"$texts/$name.txt"
done
fails 'consumer refuses a slice' 1 '*not a bslice object of the expected type*' \
	meet "$examples/consumer" sock -- "$peer" connect sock slice <"$texts/ascii.txt"

# coordinate NAME MATCHES LOG TEXT WORKERS
coordinate() {
	slurp text "$2"
	run "$examples/coordinator" "${@:3}"
	equal "$1" "$status:$err:$out" \
		"0:coordinator: $5 workers, output frozen with no copy"$'\n'":$text"
}

coordinate 'coordinator finds the lines that Python does' "$texts/log.matches" \
	"$texts/log.txt" érror 5
coordinate 'coordinator has room for every line' "$texts/log.txt" "$texts/log.txt" ' ' 2
coordinate 'coordinator with more workers than lines' "$texts/crlf.txt" "$texts/crlf.txt" o 3
coordinate 'coordinator on an empty log' /dev/null /dev/null x 1
fails 'coordinator refuses a count that is no number' 2 '*usage*' \
	"$examples/coordinator" /dev/null x 2x

finish
