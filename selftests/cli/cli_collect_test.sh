#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The records that bslice collect makes of real programs' output.

# shellcheck disable=SC2016

# shellcheck source=../support/tap.sh
. selftests/support/tap.sh

prose=$texts/prose

# same NAME FILE COMMAND...: it succeeds quietly, and prints that large file.
same() {
	"${@:3}" >result 2>warnings && [[ ! -s warnings ]] && cmp result "$2"
	result $? "$1"
}

# The texts of JSON records, joined. Only newlines are escaped in prose.
texts_of() {
	"$@" | sed 's/.*"valid": true.*"text": "//; s/"}$//' | tr -d '\n' | sed 's/\\u000a/\n/g'
}

same 'runes that a buffer cuts are whole' "$prose" texts_of bslice collect --json -- grep . "$prose"
same '... and pass --valid-only' "$prose" bslice collect --raw --valid-only -- grep . "$prose"
bslice collect --writes -- grep . "$prose" >records
grep -q 'invalid at byte' records
result $? '--writes leaves them cut'
same '--lines gives the lines, with the facts that Python finds' "$prose.json" \
	bslice collect --lines --json -- grep . "$prose"
same '--raw keeps bad bytes' "$texts/long/text" \
	bslice collect --raw -- dd if="$texts/long/text" bs=4093 status=none
same '... with --lines too, and adds no newline' "$texts/broken.txt" \
	bslice collect --raw --lines -- dd if="$texts/broken.txt" bs=1 status=none

bslice collect --raw --lines -- grep . "$prose" -- grep . "$prose" -- grep . "$prose" | sort >mixed
same 'the lines of several commands are never mixed' mixed sort "$prose" "$prose" "$prose"

prints 'a rune may come a byte at a time' $'1 sh: 5 bytes, 2 runes, ucs4, valid: "🌍!"\n' \
	bslice collect -- sh -c 'printf "\360"; printf "\237"; printf "\214"; printf "\215!"'
prints 'a rune that is never finished is printed as it is' \
	'1 sh: 1 bytes, 1 runes, ascii, valid: "a"
1 sh: 1 bytes, 1 runes, ucs2, invalid at byte 0: "\xe9"
1 sh: 1 bytes, 1 runes, ascii, valid: "b"
1 sh: 2 bytes, 2 runes, ucs2, invalid at byte 0: "\xe2\x82"
' bslice collect -- sh -c 'printf "a\351"; printf "b\342\202"'

sizes_of() {
	"$@" | cut -d ' ' -f 3,8 | tr '\n' ' '
}

prints 'a line over 1 MiB is cut between runes' '1048575 valid: 151426 valid: ' \
	sizes_of bslice collect --lines -- cat "$texts/one-line"
prints 'so is a long write that finishes a rune' '1048575 valid: 151426 valid: ' \
	sizes_of bslice collect -- sh -c 'head -c 1; dd bs=2M status=none' <"$texts/one-line"
run bslice collect --lines -- "$fixtures/peer" tag 7
gave '--lines keeps a message with a tag' 0 '1 *: tag 7, 0 bytes*' ''

both='printf "o\303"; printf "e\344" >&2; printf "\251\n"; printf "\270\226\n" >&2'
prints '--stderr keeps the two streams apart' '1 sh: 4 bytes, 3 runes, latin1, valid: "oé\n"
1 sh: stderr, 5 bytes, 3 runes, ucs2, valid: "e世\n"
' bslice collect --stderr --lines -- sh -c "$both"
run bslice collect --stderr --lines --json -- true -- sh -c "$both"
gave '... and names them in JSON' 0 '{"sender": 2, "command": "sh", "stream": "stdout", *"oé*}
{"sender": 2, "command": "sh", "stream": "stderr", *"e世*}?' ''
prints '--raw --lines ends a line that another would continue' $'a\nb' \
	bslice collect --raw --lines --stderr -- sh -c 'printf a; printf b >&2'

run bslice collect --valid-only --lines --raw -- printf 'a\nb\377\nc\n\342'
gave '--valid-only drops bad records, and names the first' 1 $'a\nc\n' \
	'bslice: printf: dropped a record at byte 3 of standard output: Invalid or incomplete multibyte*
bslice: printf: dropped 2 records of standard output in all?'

mkfifo to from
bslice collect --raw --lines -- printf 'done' -- cat <to >from &
exec 4>to 5<from
IFS= read -r -t 120 -N 4 text <&5
equal 'a last line does not wait for the other commands' "$text" 'done'
exec 4>&- 5<&-
wait $!
prints '... but does for a background writer' $'1 sh: 3 bytes, 3 runes, ascii, valid: "ab\\n"\n' \
	bslice collect --lines -- sh -c 'printf a; (while kill -0 $$ 2>&-; do sleep 0.1; done; echo b) &'

fails '--json and --raw conflict' 2 '*choose one of --json and --raw*' bslice collect --json --raw -- true
fails '--lines and --writes conflict' 2 '*choose one of --lines and --writes*' \
	bslice collect --lines --writes -- true

finish
