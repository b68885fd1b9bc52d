#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# bslice count, slice, runes, repair, cat and convert, against Go and Python.

# shellcheck source=../support/tap.sh
. selftests/support/tap.sh

cd "$texts" || exit

files=(*.txt)
run bslice count --json "${files[@]}"
gave 'count succeeds, on invalid text too' 0 '?*' ''
readarray -t lines <<<"${out%$'\n'}"
equal 'count prints a line for each file' ${#lines[@]} ${#files[@]}
for i in "${!files[@]}"; do
	read -r answer <"${files[i]%txt}count"
	equal "count ${files[i]}" "${lines[i]-}" "$answer"
done

read -r answer <bad-in-two-pieces.count
prints 'count a long pipe' "${answer/bad-in-two-pieces.txt/-}"$'\n' \
	feed bad-in-two-pieces.txt bslice count --json
prints 'count in words, with - for standard input' \
	'accents.txt: 10 bytes, 8 runes, latin1, valid
-: 15 bytes, 15 runes, ucs2, invalid at byte 2
' bslice count accents.txt - <latin1.txt

for name in latin1 broken seam-cut-short bad-in-two-pieces bad-after-lines; do
	read -r line column byte <$name.place
	run bslice count --check $name.txt mixed.txt
	gave "count --check $name.txt" 1 "$name.txt: *invalid*mixed.txt: *, valid"$'\n' \
		"bslice: $name.txt: line $line, column $column: byte $byte is not valid UTF-8"$'\n'
done
run bslice count --check --json bad-after-lines.txt
gave 'count --check --json' 1 "{*, \"line\": $line, \"column\": $column}"$'\n' '?*'
run bslice count --check --json mixed.txt empty.txt
gave 'count --check passes valid text' 0 $'{*"line": null, "column": null}\n' ''

cp utf16.txt "$work/it's wide"
for command in count runes repair 'slice :' 'convert --from utf-8 --to ascii'; do
	# shellcheck disable=SC2086
	run bslice $command "$work/it's wide"
	[[ $err == *'starts with a UTF-16 BOM'* ]]
	result $? "$command explains a UTF-16 BOM"
done
readarray -t lines <<<"$err"
prints '... with a command that converts the file' $'wide\r\n' sh -c "${lines[1]}"

run bslice count absent ascii.txt / crlf.txt
gave 'count goes on past unreadable files' 1 'ascii.txt: 11 bytes*crlf.txt: 10 bytes*' \
	$'bslice: absent: No such file or directory\nbslice: /: Is a directory\n'
fails 'count does not take a closed input for an empty one' 1 \
	$'bslice: standard input: Bad file descriptor\n' bslice count <&-

: >"$work/"$'"a\\b\n\xffé'
read -r answer <empty.count
prints 'count escapes a name in JSON, and takes options last' \
	"${answer/empty.txt/"$work"'/\"a\\b\u000a\ufffdé'}"$'\n' bslice count "$work"/\"* --json

for answer in slice=*; do
	prints_file "slice ${answer#*=}" "$answer" bslice slice "${answer#*=}" broken.txt
done
prints_file 'slice a pipe, after --' slice=-5: feed broken.txt bslice slice -- -5:
prints 'slice an empty file' '' bslice slice ::-1 empty.txt
fails 'slice refuses step 0' 2 '*STEP cannot be zero*' bslice slice ::0 ascii.txt
for spec in 3 1:x 1:2:3:4; do
	fails "slice refuses $spec" 2 "*'$spec' is not of the form*" bslice slice $spec ascii.txt
done
fails 'slice reports a missing file' 1 '*absent: No such file*' bslice slice : absent

for name in empty broken binary; do
	prints_file "runes $name.txt" $name.runes bslice runes $name.txt
	prints_file "repair $name.txt" $name.repair bslice repair <$name.txt
	prints_file "repair --maximal $name.txt" $name.maximal bslice repair --maximal $name.txt
done
prints_file 'repair leaves valid text alone' mixed.txt bslice repair mixed.txt

printf '\342\202' >"$work/head"
printf '\254' >"$work/tail"
prints 'cat joins files and standard input' $'plain text\n€' \
	bslice cat ascii.txt empty.txt "$work/head" - <"$work/tail"
run bslice cat ascii.txt absent crlf.txt
gave 'cat goes on past an unreadable file' 1 $'plain text\none\r\ntwo\r\n' '*absent: No such file*'

many=() answer=''
for i in {1..70}; do
	echo "$i" >"$work/$i"
	many+=("$work/$i") answer+=$i$'\n'
done
prints 'cat keeps the order of many files' "$answer" bslice cat "${many[@]}"
slurp answer /proc/version
prints 'cat reads a file whose size is given as 0' "$answer" bslice cat /proc/version

# KIND FROM TO: each path through convert, at each width.
while read -r kind from to; do
	prints_file "convert $kind text from $from to $to" "$kind.$to" \
		bslice convert --from "$from" --to "$to" "$kind.$from"
done <<-END
	ascii utf-8 ascii
	latin1 utf-8 latin1
	ucs2 utf-8 ucs2
	ucs4 utf-8 ucs4
	ascii ascii utf-8
	latin1 latin1 utf-8
	ucs2 ucs2 utf-8
	ucs4 ucs4 utf-8
	ascii latin1 ascii
	latin1 latin1 ucs4
	ucs2 ucs4 ucs2
	ucs4 utf-8 utf-16le
	ucs4 utf-8 utf-16be
	ucs2 utf-8 utf-16
	ucs4 utf-16le utf-8
	ucs4 utf-16be utf-16le
	ucs2 utf-16 utf-8
	ucs2 utf-16le utf-8
	ucs4 utf-16 ucs4
	latin1 utf-16be latin1
	latin1 latin1 utf-16
END

prints_file 'utf-16 follows a big-endian BOM' ucs4.utf-8 \
	bslice convert --from UTF16 --to UTF_8 < <(printf '\376\377' && cat ucs4.utf-16be)
prints_file "utf-16 with no BOM is in the machine's order" ucs4.utf-8 \
	bslice convert --from utf-16 --to utf8 ucs4.utf-16le
prints_file 'convert takes other spellings' latin1.utf-16be \
	bslice convert --from ISO-8859-1 --to UTF_16_BE latin1.latin1
prints 'utf-16 writes no BOM for no text, as in iconv' '' \
	bslice convert --from US-ASCII --to utf-16 empty.txt

# warns NAME FILE WARNING COMMAND...: it succeeds, and prints that file.
warns() {
	slurp answer "$2"
	run "${@:4}"
	[[ $status == 0 && $out == "$answer" && $err == *"warning: $3"* ]]
	result $? "$1"
}

warns 'convert reads bad bytes as U+FFFD' broken.ucs4 'not valid UTF-8 at byte 44' \
	bslice convert --from=UTF8 --to=ucs4 <broken.txt
warns 'convert from utf-8 to itself repairs' latin1.repair 'not valid UTF-8 at byte 2' \
	bslice convert --from utf-8 --to utf-8 latin1.txt
printf 'a\357\277\275\357\277\275' >"$work/replaced"
warns 'convert writes what is no rune as U+FFFD' "$work/replaced" 'U+110000 at position 1' \
	bslice convert --from ucs4 --to utf-8 < <(printf 'a\0\0\0\0\0\21\0\0\330\0\0')
warns 'convert does not join a surrogate pair' "$work/replaced" 'U+D83C at position 1' \
	bslice convert --from ucs2 --to utf-8 < <(printf 'a\0\74\330\15\337')
printf '\376\377\0a' >"$work/swapped"
warns 'convert notices the other byte order' "$work/swapped" 'its BOM is in the other' \
	bslice convert --from ucs2 --to ucs2 "$work/swapped"
warns 'convert reads a lone surrogate as U+FFFD' lone.utf-8 'U+D83C at byte 2 is a lone' \
	bslice convert --from utf-16le --to utf-8 lone.utf-16le
fails 'convert --strict refuses a lone surrogate' 1 '*U+D83C at byte 4 is a lone surrogate?' \
	bslice convert --strict --from utf-16 --to utf-8 < <(printf '\377\376' && cat lone.utf-16le)
fails 'convert --strict refuses a bad byte' 1 '*not valid UTF-8 at byte 44?' \
	bslice convert --strict --from utf-8 --to utf-16 broken.txt
fails 'convert counts a surrogate pair as one rune' 1 '*U+1F30D at position 2 does not fit ucs2*' \
	bslice convert --from utf-16 --to ucs2 ucs4.utf-16
run feed ascii.txt bslice convert --from utf-16le --to utf-8
gave 'convert fails at the end of a pipe that stops inside a unit' 1 '?*' '*11 bytes are not a whole*'
prints 'convert an empty file to runes' '' bslice convert --from utf-8 --to ucs2 empty.txt
prints 'convert an empty file of runes' '' bslice convert --from ucs4 --to latin1 empty.txt

fails 'convert names a rune that does not fit' 1 \
	$'bslice: ucs4.utf-8: rune U+1F30D at position 2 does not fit ucs2\n' \
	bslice convert --from utf-8 --to ucs2 ucs4.utf-8
fails 'convert checks Latin-1 into ASCII' 1 '*U+0080 at position 1 does not fit ascii*' \
	bslice convert --from latin1 --to ascii latin1.latin1
fails 'convert checks input that is said to be ASCII' 1 '*U+00FC at position 2 is not ascii*' \
	bslice convert --from ascii --to utf-8 latin1.txt
fails 'convert explains a U+FFFD that was a bad byte' 1 \
	'*U+FFFD at position 2 does not fit latin1*byte 2, which is not valid UTF-8*' \
	bslice convert --from utf-8 --to latin1 latin1.txt
fails 'convert --strict refuses part of a rune' 1 '*11 bytes are not a whole number of 2-byte*' \
	bslice convert --strict --from ucs2 --to utf-8 ascii.txt
fails 'convert lists the encodings' 2 "*'ebcdic': use utf-8, ascii, latin1, ucs2 or ucs4*" \
	bslice convert --from ebcdic --to utf-8
fails 'convert needs both encodings' 2 '*--to is missing*' bslice convert --from ascii

finish
