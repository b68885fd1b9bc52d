#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# bslice collect, and channels in list and stats.

# shellcheck disable=SC2016

# shellcheck source=../support/tap.sh
. selftests/support/tap.sh

prints 'collect prints each write with its sender and facts' \
	'1 sh: 6 bytes, 5 runes, latin1, valid: "café\n"
1 sh: 9 bytes, 8 runes, ucs2, invalid at byte 1: "a\xff\t\u001b\"\\\u009b\u0000"
' bslice collect -- sh -c 'echo café; printf "a\377\t\033\"\\\\\302\233\0"'

read -r answer <"$texts/latin1.count"
answer=${answer#*, }
prints 'collect --json' '{"sender": 1, "command": "cat", "tag": 0, '"${answer%\}}"', '\
'"text": "Gr\ufffd\ufffde aus K\ufffdln\u000a"}'$'\n' bslice collect --json -- cat "$texts/latin1.txt"

run bslice collect -- true -- "$fixtures/peer" tag 77
gave 'collect shows a tag' 0 $'2 */peer: tag 77, 0 bytes, 0 runes, ascii, valid: ""\n' ''

# Together they write more than the ring holds.
writer='i=0; while [ $((i += 1)) -le 200 ]; do printf "$0 %03d %01999d\n" $i 0; done'
bslice collect -- sh -c "$writer" a -- sh -c "$writer" b -- sh -c "$writer" c >messages
equal 'collect succeeds with three commands' $? 0
prints "each one's messages are whole, in order and under its own number" $'200 200 200\n' \
	awk '$3 == 2006 && $9 == "\"" substr("abc", $1, 1) && $10 == seen[$1] + 1 { seen[$1]++ }
		END { if (NR == 600) print seen[1], seen[2], seen[3] }' messages

head -c 600000 /dev/zero | tr '\0' x >large
run bslice collect -- dd if=large bs=600000 status=none
slurp text large
equal 'a write that the ring cannot hold is one message too' "$status:$out" \
	"0:1 dd: 600000 bytes, 600000 runes, ascii, valid: \"$text\""$'\n'

run bslice collect -- sh -c 'echo a >/dev/stdout; (sleep 1; echo b) &'
gave 'collect takes /dev/stdout, and waits for a background writer' 0 $'1 sh: *"a\\\\n"\n1 sh: *"b\\\\n"\n' ''
fails 'collect --valid-only --writes refuses bad text to its writer' 1 \
	'cat: write error: Invalid or incomplete multibyte*' \
	bslice collect --valid-only --writes -- cat "$texts/latin1.txt"
fails 'collect --max-len refuses a longer write' 1 '*Message too long*' \
	bslice collect --max-len 10 -- cat "$texts/ascii.txt"
fails "collect gives the first failing command's status" 3 '' \
	bslice collect -- true -- sh -c 'sleep 1; exit 3' -- false
fails 'collect reports a signal' 143 $'bslice: sh: Terminated\n' bslice collect -- sh -c 'kill $$'
run bslice collect -- absent -- echo ran
gave 'collect goes on past a missing command' 127 '2 echo: 4 bytes*' '*absent: No such file*'
fails 'a command inherits only its own end' 0 $'/proc/self/fd/1\n' bslice collect -- true -- \
	find /proc/self/fd/ -lname '*bslice*' -fprint /dev/stderr

fails 'collect needs --' 2 "*'-- COMMAND' is missing*" bslice collect echo
fails 'collect refuses an empty command' 2 "*'-- COMMAND' is missing*" bslice collect -- echo --
fails 'collect refuses --max-len 0' 2 '*cannot be zero*' bslice collect --max-len 0 -- true

mkfifo to from
bslice collect --name logs -- true -- cat <to >from &
collector=$!
exec 4>to 5<from
echo hi >&4
read -r -t 60 line <&5
equal 'collect prints a message before the commands end' "$line" \
	'2 cat: 3 bytes, 3 runes, ascii, valid: "hi\n"'
one_sender() {
	grep -qs 'senders:.1$' /proc/$collector/fdinfo/*
}
await one_sender
run bslice list
receiver="$collector +[0-9]+ receiver +[a-z,]+ +0 +1048576 +[-0-9]+ +[-0-9]+ +([0-9]+) bslice +logs +senders=1"
[[ $out =~ $receiver && $out =~ \ 1\ sender\ [^$'\n']*\ ${BASH_REMATCH[1]}\ cat\ +logs\ +badge=2 ]]
result $? 'list shows both ends of a channel'
[[ $out =~ $collector\ +map\ receiver\ r--s\ +2097152\  ]]
result $? 'list shows the ring'
run bslice stats
gave 'stats counts the channel' 0 $'*\nchannels    1\n*' ''
exec 4>&- 5<&-
wait $collector

finish
