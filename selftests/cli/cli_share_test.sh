#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# bslice exec, send, recv, list and stats.

# shellcheck source=../support/tap.sh
. selftests/support/tap.sh

peer=$fixtures/peer
contents=$'naïve café\n'
printf %s "$contents" >menu

prints_file 'exec gives the file on descriptor 3' "$texts/binary.txt" \
	bslice exec "$texts/binary.txt" -- sh -c 'exec cat <&3'
run bslice exec menu -- cat /proc/self/fdinfo/3
gave 'exec gives a string whose facts are known' 0 \
	$'*-type:\tstring\n*-rights:\tedges\n*-len:\t13\n*-runes:\t11\n*-valid:\t1\n' ''
run bslice exec --window 2:6 menu -- sh -c 'exec cat - /proc/self/fdinfo/3 <&3'
gave 'exec --window gives those bytes, with no edges' 0 \
	$'ïvepos:*-rights:\tnone\n*-cap:\t4\n*-runes:\t3\n*' ''
# shellcheck disable=SC2016
first_line='read -r line <&3; echo "$line"'
prints 'exec --window LO:, on standard input' $'café\n' \
	bslice exec --window 7: - -- sh -c "$first_line" <menu
prints 'exec --window :HI, with descriptor 3 in use' $'na\n' \
	bslice exec --window :2 menu -- sh -c "$first_line" 3</dev/null
prints 'exec an empty file' $'\n' bslice exec /dev/null -- sh -c "$first_line"
# shellcheck disable=SC2016
fails "exec passes on the command's options and status" 7 '' \
	bslice exec menu -- sh -c 'exit $(($# + 5))' sh --help --
fails 'exec gives 127 for a missing command' 127 '*absent: No such file*' bslice exec menu -- absent
fails 'exec gives 126 for one that cannot run' 126 '*Permission denied*' bslice exec menu -- ./menu
fails 'exec refuses a window past the end' 1 '*outside its 13 bytes*' \
	bslice exec --window 0:14 menu -- echo ran
fails 'exec refuses a backward window' 2 '*5:2 ends before it starts*' \
	bslice exec --window 5:2 menu -- echo ran
fails 'exec refuses a negative bound' 2 "*LO must be a whole number, not '-1'*" \
	bslice exec --window -1: menu -- echo ran
fails 'exec refuses a start past the end of a pipe' 1 '*outside its 13 bytes*' \
	feed menu bslice exec --window 9000: - -- echo ran
for name in 'a b' a/b é '' 12345678901234567890123456789012; do
	fails "exec refuses the name '$name'" 2 '*NAME must be 1 to 31*' \
		bslice exec --name "$name" menu -- true
done
fails 'exec needs --' 2 "*'-- COMMAND' is missing*" bslice exec menu echo

prints 'grep opens the string by name' "$contents" bslice exec menu -- grep café /dev/fd/3
prints 'each opening starts at the beginning, and sees only the window' ïveïve \
	bslice exec --window 2:6 menu -- cat /dev/fd/3 /proc/self/fd/3
prints_file 'cp copies the string' "$texts/pages.txt" \
	bslice exec "$texts/pages.txt" -- sh -c 'cp /dev/fd/3 copy && cat copy'
prints "Python's open() reads the string" "$contents" bslice exec menu -- \
	python3 -IS -c 'open(1, "wb", 0).write(open("/dev/fd/3", "rb").read())'
prints '/dev/stdin opens the string' $'café\n' \
	bslice exec menu -- sh -c 'exec tail -c 6 /dev/stdin <&3'
fails 'the string cannot be opened for writing' 2 '*/dev/fd/3: Permission denied*' \
	bslice exec menu -- sh -c 'echo x >/dev/fd/3'
prints '>, >> and tee write to a slice by name' $'one\ntwo\n'"$contents" "$peer" run \
	'echo overwritten >/dev/fd/3; echo one >/dev/fd/3; echo two >>/dev/fd/3
	tee -a /dev/fd/3 <menu >/dev/null'
prints_file 'cp writes to a slice by name' menu "$peer" run 'cp menu /dev/fd/3'

# scans SCRIPT FILE: runs it on the string, and prints how many bytes it had scanned.
scans() {
	bslice exec "$2" -- sh -c "counter=/sys/class/misc/bslice/scanned; read -r a <\$counter
		$1; read -r b <\$counter; echo \$((b - a))"
}

read -r answer <"$texts/log.count"
prints 'count does not scan a string, and reads it to its end' \
	"${answer/log.txt/-}"$'\n0\n' scans 'bslice count --json <&3; cat <&3' "$texts/log.txt"
prints 'count does not scan a string that it opens' "${answer/log.txt//dev/fd/3}"$'\n0\n' \
	scans 'bslice count --json /dev/fd/3' "$texts/log.txt"
{ echo héading && cat "$texts/log.txt"; } >headed
run scans 'read -r a_line <&3; bslice count --json <&3' headed
[[ ${out%%$'\n'*} == "${answer/log.txt/-}" ]] && ((${out#*$'\n'} <= 4096))
result $? 'count scans at most 4 KiB of the rest of a string'
read -r line column byte <"$texts/broken.place"
run scans 'bslice count --check <&3' "$texts/broken.txt"
gave 'count --check finds the place in a string with no scan' 0 $'*invalid at byte 44\n0\n' \
	"*line $line, column $column: byte $byte *"

prints_file 'send and recv carry a file' "$texts/binary.txt" \
	meet bslice recv sock -- bslice send --wait 120 sock "$texts/binary.txt"
prints 'recv removes its socket' '' test ! -e sock
prints 'send and recv carry an empty file' '' \
	meet bslice recv --max-len 0 sock -- bslice send --wait 120 sock /dev/null
prints 'send reads standard input, and --max-len admits that length' "$contents" \
	meet bslice recv --max-len 13 sock -- bslice send --wait 120 sock <menu
fails 'recv refuses more than --max-len' 1 '*longer than the receiver accepts*' \
	meet bslice recv --max-len 12 sock -- bslice send --wait 120 sock menu
prints 'recv takes a slice that it cannot map' "$contents" \
	meet bslice recv sock -- "$peer" connect sock slice <menu
"$peer" listen sender window <"$texts/pages.txt" &
prints_file 'recv --connect takes a window from a listener' "$texts/pages.txt" \
	bslice recv --connect --wait 120 sender
for what in table file; do
	fails "recv refuses a $what" 1 '*not a bslice object of the expected type*' \
		meet bslice recv sock -- "$peer" connect sock $what <menu
done
fails 'recv reports a sender that left' 1 '*the peer has closed its end*' \
	meet bslice recv sock -- "$peer" connect sock nothing
fails 'recv refuses a path that exists' 1 '*menu exists*' bslice recv menu
prints '... and leaves it' '' test -s menu
fails 'recv --wait needs --connect' 2 '*--wait needs --connect*' bslice recv --wait 1 menu
fails 'send reports that nothing listens' 1 '*sock: nothing listens there*' \
	bslice send --wait 0 sock menu
fails 'send refuses a path too long for a socket' 2 '*1 to 107 bytes*' \
	bslice send "$(printf %0108d 0)" menu

bslice recv sock &
await test -S sock && kill $!
run wait $!
[[ $status == 143 && ! -e sock ]]
result $? 'recv removes its socket when it is terminated'

heading='*PID*FD*TYPE*RIGHTS*LEN*CAP*ARRAY*OFFSET*ID*COMMAND*NAME*CHANNEL'
run bslice list $$
gave 'list a process that holds nothing' 0 "$heading"$'\n' ''

# While it waits for a pipe, this process holds a mapped slice.
mkfifo pipe
bslice count <pipe >/dev/null &
holder=$!
exec 4>pipe
await grep -q bslice: /proc/$holder/maps
run bslice list $holder
row="$holder +[0-9]+ slice +write,grow,edges +0 +1048576 +([0-9]+) +0 +- bslice"
[[ $out =~ $row && $out =~ $holder\ +map\ slice\ +rw-s\ +1048576\ +-\ +${BASH_REMATCH[1]}\  ]]
result $? 'list shows a descriptor and a mapping with the same array'
run bslice exec --window 2:6 "$texts/pages.txt" -- bslice list
row=' 3 string +none +4 +4 +[0-9]+ +2 +[0-9]+ bslice'
[[ $status == 0 && $out =~ $row && $out == *" $holder "* ]]
result $? 'list shows every process'

name=a:name-of-thirty-one-characters
run bslice exec --name $name menu -- bslice list
[[ $out =~ \ 3\ string\ [^$'\n']*\ bslice\ +$name$'\n' ]]
result $? 'exec --name labels the string'
# shellcheck disable=SC2016
run meet "$peer" hold sock 'exec bslice list $PPID' -- bslice send --wait 120 --name $name sock menu
[[ $out =~ [0-9]\ string\ [^$'\n']*\ $name$'\n'.*\ map\ string\ [^$'\n']*\ $name$'\n' ]]
result $? "send --name labels the receiver's descriptor and mapping"

declare -A now
for file in /sys/class/misc/bslice/{arrays,handles,strings,bytes,scanned,channels} \
	/sys/module/bslice/parameters/{user_limit,simd,total_limit}; do
	read -r "now[${file##*/}]" <"$file"
done
words='' json=''
for key in arrays handles strings bytes scanned user_limit; do
	printf -v words '%s%-11s %s\n' "$words" $key "${now[$key]}"
	json+="\"$key\": ${now[$key]}, "
done
read -r _ mine </proc/driver/bslice
prints 'stats' "${words}simd        ${now[simd]}
channels    0
total_limit ${now[total_limit]}
uid:0       $mine
" bslice stats
json+="\"simd\": \"${now[simd]}\", \"channels\": 0, \"total_limit\": ${now[total_limit]}, "
prints 'stats --json' "{$json\"users\": [{\"uid\": 0, \"bytes\": $mine}]}"$'\n' bslice stats --json
((now[bytes] >= 1048576 && mine >= 1048576))
result $? 'stats were of live memory'
exec 4>&-
wait $holder

fails 'list reports a process that has gone' 1 "*process $holder: No such process*" \
	bslice list $holder
fails 'list refuses a PID that is no number' 2 '*PID must be a whole number*' bslice list ../1

finish
