#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The commands print as input arrives, in bounded memory, wherever it is cut.

# shellcheck source=../support/tap.sh
. selftests/support/tap.sh

# same NAME FILE COMMAND...: it succeeds, and prints that file, which may be large.
same() {
	"${@:3}" >result 2>warnings
	status=$? out=''
	slurp err warnings
	((status == 0)) && cmp result "$2"
	result $? "$1"
}

# early NAME INPUT OUTPUT COMMAND...: it prints that while its input stays open.
early() {
	local got=''

	"${@:4}" <to >from &
	exec 4>to 5<from
	printf %s "$2" >&4
	IFS= read -r -t 60 -N ${#3} got <&5
	exec 4>&- 5<&-
	wait $!
	equal "$1 prints before the input ends" "$got" "$3"
}

mkfifo to from
early cat hi hi bslice cat
early repair $'a\xff\xe2\x80' a$'\xef\xbf\xbd' bslice repair
early runes é $'0\tU+00E9\t2\n' bslice runes
early 'slice 1::2' aébc éc bslice slice 1::2
early 'slice :-2' aébc aé bslice slice :-2
early 'convert from latin1' $'\xe9' é bslice convert --from latin1 --to utf-8
early 'convert to UTF-16' 世 $'\x4e\x16' bslice convert --from utf-8 --to utf-16be
early 'convert from UTF-16' $'\xfe\xff\x4e\x16' 世 bslice convert --from utf-16 --to utf-8

# This pipe never ends, since the script keeps it open for writing.
exec 4<>to
printf héllo >&4
prints 'slice stops reading at STOP' héllo timeout 60 bslice slice :5 <&4
printf héllo >&4
prints 'a backward slice stops reading at START' léh timeout 60 bslice slice 2::-1 <&4
printf 0123456789 >&4
prints 'exec --window leaves the input after HI to the command' 2345789 \
	timeout 60 bslice exec --window 2:6 - -- \
	bash -c 'cat <&3; read -rn1; head -c3' <&4
printf é >&4
fails 'convert refuses a rune before the input ends' 1 '*does not fit ascii*' \
	timeout 60 bslice convert --from utf-8 --to ascii <&4
exec 4>&-

# dd sets O_NONBLOCK on the pipe that it shares with the command.
nonblocking() {
	dd iflag=nonblock oflag=nonblock count=0 status=none && "$@"
}

# bytewise FILE COMMAND...: the input comes a byte at a time, and does not block.
bytewise() {
	"$fixtures/trickle" <"$texts/$1" | nonblocking "${@:2}"
}

read -r answer <"$texts/broken.count"
prints 'count a byte at a time' "${answer/broken.txt/-}"$'\n' \
	bytewise broken.txt bslice count --json
same 'runes a byte at a time' "$texts/broken.runes" bytewise broken.txt bslice runes
same 'repair a byte at a time' "$texts/broken.repair" bytewise broken.txt bslice repair
same 'repair --maximal a byte at a time' "$texts/broken.maximal" \
	bytewise broken.txt bslice repair --maximal
for spec in -5: :-3:2 -2:3:-3; do
	same "slice $spec a byte at a time" "$texts/slice=$spec" \
		bytewise broken.txt bslice slice $spec
done
same 'convert UTF-16 a byte at a time' "$texts/ucs4.utf-8" \
	bytewise ucs4.utf-16 bslice convert --from utf-16 --to utf-8
same 'convert writes one BOM' "$texts/ucs4.utf-16" \
	bytewise ucs4.ucs4 bslice convert --from ucs4 --to utf-16
same 'exec waits for input that does not block' "$texts/accents.txt" \
	bytewise accents.txt bslice exec - -- sh -c 'exec cat <&3'
run bytewise utf16.txt bslice count
gave 'a BOM that comes in two reads is explained once' 0 '-: 14 bytes*' \
	'bslice: standard input: starts with a UTF-16 BOM. To convert it to UTF-8:
  bslice convert --from utf-16 --to utf-8
'

long=$texts/long/text
slow_reader() {
	nonblocking "$@" | { sleep 1 && cat; }
}
same 'output that does not block is waited for' "$long" slow_reader bslice cat "$long"

# The text is several pieces long, and has bad bytes throughout.
for answer in "$texts"/long/slice=*; do
	spec=${answer##*=}
	same "slice $spec of a long file" "$answer" bslice slice "$spec" "$long"
done
for spec in -5: ::-1 7:-200000:3; do
	same "slice $spec of a long pipe" "$texts/long/slice=$spec" feed "$long" bslice slice $spec
done
TMPDIR=/absent same 'with nowhere for a temporary file, a pipe is kept in memory' \
	"$texts/long/slice=::-1" feed "$long" bslice slice ::-1
after_a_line() {
	read -r _ && "$@"
}
{ echo heading && cat "$long"; } >headed
same 'the second pass starts where the first did' "$texts/long/slice=::-1" \
	after_a_line bslice slice ::-1 <headed
same 'repair a long file' "$long.repair" bslice repair "$long"
same 'repair --maximal a long file' "$long.maximal" bslice repair --maximal "$long"
same 'convert a long file to UTF-16' "$long.utf-16be" \
	bslice convert --from utf-8 --to utf-16be "$long"
equal '... with one warning' "${err//[!$'\n']/}" $'\n'
same 'convert a long file from UTF-16' "$long.repair" \
	bslice convert --strict --from utf-16be --to utf-8 "$long.utf-16be"

cp "$long" self
# shellcheck disable=SC2094
timeout 60 bslice cat self >>self
same 'cat of a file onto its own end doubles it' self cat "$long" "$long"

limit=/sys/module/bslice/parameters/user_limit
read -r old_limit <$limit
echo 3M >$limit
truncate -s 4M large
echo end >>large
same 'cat passes user_limit' large bslice cat large
same 'repair passes user_limit' large bslice repair large
same 'convert passes user_limit' large bslice convert --from latin1 --to utf-8 large
same 'convert passes user_limit in two passes over a pipe' large \
	feed large bslice convert --from utf-8 --to ascii
prints 'slice passes user_limit' $'end\n' feed large bslice slice -4:
prints 'a backward slice passes user_limit' $'\n<NUL>' feed large bslice slice ::-3000000
prints 'exec --window passes user_limit' '<NUL>en' \
	bslice exec --window 4194303:4194306 large -- sh -c 'exec cat <&3'
prints 'exec --window passes user_limit in a pipe' $'end\n' \
	feed large bslice exec --window 4194304: - -- sh -c 'exec cat <&3'
fails 'exec of a whole file does not' 1 '*large: *would pass*user_limit*' bslice exec large -- true
printf é >>large
for how in '' feed; do
	fails "convert prints nothing of a ${how:+piped }file whose last rune does not fit" 1 \
		'*U+00E9 at position 4194308 does not fit ascii*' \
		${how:+feed large} bslice convert --from utf-8 --to ascii <large
done
echo "$old_limit" >$limit

mkdir small && mount -t tmpfs -o size=1m none small
TMPDIR=small run bslice slice ::-1 < <(cat large)
gave 'a full TMPDIR is named' 1 '' '*in small: No space left on device; set TMPDIR*'
prints '... and no file is left in it' '' ls -A small
umount small

finish
