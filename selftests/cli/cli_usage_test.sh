#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What the commands of bslice share: help, exit codes, progress and refusals.

# shellcheck source=../support/tap.sh
. selftests/support/tap.sh

printf 'naïve café\n' >menu

run bslice --help
gave '--help' 0 'Usage: bslice COMMAND*Commands:*' ''
overview=$out
slurp text "$BSLICE_BUILD/man/bslice.1"
for command in count slice runes cat repair convert exec collect connect send recv stats list; do
	run bslice $command --help
	[[ $status:$err:$out == "0::Usage: bslice $command "* &&
		$overview == *$'\n'"  $command "* && $text == *".SS \"bslice $command "* ]]
	result $? "$command has --help, and is in the overview and bslice(1)"
done
IFS='()' read -r _ version _ <"$top/debian/changelog"
prints '--version' "bslice $version"$'\n' bslice --version

fails 'no command' 2 "*no command given*Try 'bslice --help'*" bslice
fails 'an unknown command' 2 "*unknown command 'frob'*" bslice frob
fails 'an unknown long option' 2 "*unknown option '--frob'*Try 'bslice count --help'*" \
	bslice count --frob
fails 'an unknown short option' 2 "*unknown option '-x'*" bslice count --json -xy
fails 'an option without its value' 2 '*--from needs a value*' bslice convert --from
fails 'a value for an option that takes none' 2 '*--json takes no value*' bslice count --json=1
fails 'a missing operand' 2 '*SOCKET is missing*' bslice recv
fails 'an operand too many' 2 "*unexpected argument 'extra'*" bslice runes menu extra

# complete_words WORD...: what bash offers for the last word.
complete_words() {
	COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
	_bslice bslice "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	echo "${COMPREPLY[*]}"
}

# shellcheck source=../../userspace/cli/bslice.bash
. "$top/userspace/cli/bslice.bash"
prints 'bash completes commands' $'repair recv\n' complete_words bslice re
prints 'bash completes encodings' $'utf-16 utf-16le utf-16be\n' complete_words bslice convert --to utf-1
prints "bash completes iconv's byte orders" $'ucs-4le ucs-4be\n' complete_words bslice convert --to ucs-4
prints "bash completes collect's options" $'--lines\n' complete_words bslice collect --l
prints "bash completes connect's options" $'--need-module\n' complete_words bslice connect --n
prints 'bash completes options' $'--max-len\n' complete_words bslice recv --m

to_full_disk() {
	"$@" >/dev/full
}

fails 'a write error at exit' 1 '*write error: No space left*' to_full_disk bslice count menu
fails 'a write error on the way' 1 '*write error: No space left*' \
	to_full_disk bslice runes "$texts/pages.txt"

# Progress is shown in steps of 16 MiB.
truncate -s 20M large
echo end >>large
SHELL=/bin/sh run script -qec 'exec bslice count large' /dev/null
gave 'progress on a terminal, cleared before the result' 0 \
	$'\r\e\\[Kreading: 16 MiB ([78][0-9]%)\r\e\\[Klarge: 20971524 bytes, *' ''
prints 'no progress elsewhere, with a large pipe read to its end' $'<NUL>end\n' \
	feed large bslice slice -5:
SHELL=/bin/sh run script -qec 'bslice cat large | wc -c' /dev/null
gave 'no progress once output has begun' 0 $'20971524\r\n' ''

# The build folder may be closed to other users.
cp "$BSLICE_BUILD/bin/bslice" .
chmod 777 .
as_nobody() {
	setpriv --reuid=65534 --regid=65534 --clear-groups ./bslice "$@"
}

fails 'no permission for the device' 1 '*no permission to open /dev/bslice*usermod -aG bslice*' \
	as_nobody count menu
run as_nobody stats --json
gave "stats needs no device, and leaves out root's counter" 0 \
	'{"arrays": *, "bytes": +([0-9]), "user_limit": *, "users": \[\]}'$'\n' ''
prints_file 'recv needs no device' menu \
	meet as_nobody recv sock -- bslice send --wait 120 sock menu
prints 'count needs no device for a string' $'-: 13 bytes, 11 runes, latin1, valid\n' \
	bslice exec menu -- setpriv --reuid=65534 sh -c 'exec ./bslice count <&3'
fails "list reports another user's process" 1 '*process 1: Permission denied*' as_nobody list 1

chmod 666 /dev/bslice
(umask 077 && : >secret)
# A process may open its own stack file, but only root may read it.
run as_nobody count secret /proc/self/stack menu
gave 'files that the user may not open or read' 1 'menu: 13 bytes*' \
	$'bslice: secret: Permission denied\nbslice: /proc/self/stack: Permission denied\n'

rmmod bslice
fails 'no device' 1 '*there is no /dev/bslice*modprobe bslice*' bslice count menu
fails 'no module for stats' 1 '*modprobe bslice*' bslice stats
run bslice cat --help
gave '--help needs no module' 0 'Usage: bslice cat*' ''
insmod "$BSLICE_KO" || exit

finish
