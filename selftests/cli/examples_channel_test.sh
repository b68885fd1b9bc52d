#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The examples that use channels: the broker and the service.

# shellcheck source=../support/tap.sh
. selftests/support/tap.sh

# has_lines COUNT FILE...
has_lines() {
	local file lines

	for file in "${@:2}"; do
		[[ -e $file ]] && readarray lines <"$file" && ((${#lines[@]} >= $1)) || return 1
	done
}

# expect UID NAME: adds the line that a subscriber should print, with Go's counts.
expect() {
	local line

	read -r line <"$texts/$2.count"
	read -r _ _ _ bytes _ runes _ <<<"${line//,/}"
	heard+="user $1: $bytes bytes, $runes runes"$'\n'
	heard_lines=$((heard_lines + 1))
}

# scans NAME TIMES: publishing that text has it scanned at most so many times.
scans() {
	local before after

	read -r before </sys/class/misc/bslice/scanned
	expect 0 "$1"
	"$examples/publisher" in "$texts/$1.txt"
	await has_lines $heard_lines first second third
	read -r after </sys/class/misc/bslice/scanned
	((after - before >= bytes && after - before <= $2 * bytes))
	result $? "for three subscribers, the scans of $1.txt are at most $2"
}

(umask 0 && exec "$examples/broker" in out 2>refusals) &
broker=$!
declare -A subscriber
for name in first second third leaver; do
	"$examples/subscriber" out >$name &
	subscriber[$name]=$!
done
await has_lines 1 first second third leaver
kill "${subscriber[leaver]}"
heard=$'subscribed\n' heard_lines=1

scans one-piece 1
scans pages 2
fails 'the broker refuses invalid text to its publisher' 1 '*latin1.txt: refused*' \
	"$examples/publisher" in "$texts/latin1.txt"
"$fixtures/peer" connect out table && await has_lines 1 refusals
"$fixtures/peer" pass in out && await has_lines 2 refusals

# The build folder may be closed to other users.
cp "$examples/publisher" "$texts/mixed.txt" . && chmod 755 .
prints 'a publisher needs no device' '' setpriv --reuid=65534 ./publisher in mixed.txt
expect 65534 mixed

# Each large text takes a sixteenth of a ring, so these overfill the stopped one's.
kill -STOP "${subscriber[third]}"
for _ in 1 2 3; do
	files=()
	for _ in {1..6}; do
		files+=("$texts/one-piece.txt")
		expect 0 one-piece
	done
	"$examples/publisher" in "${files[@]}"
	await has_lines $heard_lines first second
done
kill -CONT "${subscriber[third]}"
run wait "${subscriber[third]}"
slurp text third
[[ $status == 0 && $heard == "$text"?* ]]
result $? 'a subscriber that fell behind gets what was queued, and then ends'

kill $broker
run wait "${subscriber[first]}"
gave 'a subscriber ends when the broker does' 0 '' ''
slurp out first
slurp err refusals
gave "the broker forwards valid texts with their publishers' IDs" 0 "$heard" \
	'*refused a subscriber: not a bslice object*own channel*fell behind?'
slurp text second
equal 'every subscriber gets the same texts' "$text" "$out"

service=("$examples/service" "$examples/worker")

# answered NAME: the file "replies" has each request's answer from Python.
answered() {
	sort -n replies | cut -f 1,3- | cmp - "$texts/requests.replies"
	equal "$1" "$status:$?" 0:0
}

"${service[@]}" 3 <"$texts/requests" >replies 2>errors
status=$?
answered 'the service answers each line of a file'
prints '... parses what a reply says of it' $'service: line 5: byte 4 is not UTF-8\n' cat errors
prints '... and every worker takes part' $'0\n1\n2\n' sh -c 'cut -f 2 replies | sort -u'
prints 'the service takes empty input' '' "${service[@]}" 1 </dev/null

find_workers() {
	readarray -t workers < <(grep -ls "^PPid:.$server\$" /proc/[0-9]*/status)
	workers=("${workers[@]//[!0-9]/}")
}

# start: runs the service on a pipe, until both workers have answered a request.
start() {
	: >replies
	"${service[@]}" 2 <pipe >replies 2>errors &
	server=$!
	exec 4>pipe
	head -n 2 "$texts/requests" >&4
	await has_lines 2 replies
	find_workers
}

mkfifo pipe
start
equal 'replies come while the input is open' ${#workers[@]} 2
slurp text "/proc/${workers[0]}/status"
[[ $text == *$'Uid:\t65534\t65534\t65534\t65534'*$'CapPrm:\t0000000000000000'*$'Seccomp:\t2'* ]]
result $? 'a worker is another user, under seccomp'
prints 'a worker sees no file' '' ls -A "/proc/${workers[0]}/root/"
run bslice list "${workers[1]}"
ids=$(awk '($3 == "sender" || $3 == "receiver") && $2 != "map" { print $3, $9 }' <<<"$out" | sort -u)
gave 'a worker holds only its own two ends' 0 '?*' ''
[[ $ids == receiver\ +([0-9])$'\n'sender\ +([0-9]) ]]
result $? '... a receiving end and a sending end'
run bslice list --long "${workers[1]}"
[[ $out =~ \ lane\ +[01]\ +1\  ]]
result $? '... and has answered with a lane open'

# is_full PID: the worker's ring of 64 KiB has no room for another request.
is_full() {
	awk '/^bslice-queued:/ { exit $2 < 65536 - 2048 }' "/proc/$1/fdinfo/0"
}

kill -STOP "${workers[@]}"
tail -n +3 "$texts/requests" >&4 &
writer=$!
exec 4>&-
await is_full "${workers[0]}" && await is_full "${workers[1]}"
read -r -a before </proc/$server/stat
sleep 1
read -r -a after </proc/$server/stat
[[ -e /proc/$writer/fd/1 && ${after[2]} == S ]] &&
	((after[13] + after[14] - before[13] - before[14] < 20))
result $? 'while the workers are stopped, the service sleeps and holds up its input'
kill -CONT "${workers[@]}"
run wait $server
answered '... and afterwards answers every line'

start
kill -STOP "${workers[0]}"
printf 'a\nb\n' >&4
await has_lines 3 replies
kill -KILL "${workers[0]}"
dead=${workers[0]}
is_replaced() {
	find_workers
	[[ ${#workers[@]} == 2 && ! -e /proc/$dead ]]
}
await is_replaced
result $? 'a worker that dies is replaced'
printf 'c\nd\n' >&4
exec 4>&-
run wait $server
sort -n -o replies replies
slurp out replies
slurp err errors
gave 'the service outlives a worker, and reports what that left' 1 $'*\n5\t?\tc\n6\t?\td\n' \
	'service: worker ? left 1 requests unanswered?'

equal '... and both workers answer afterwards' "$(tail -n 2 replies | cut -f 2 | sort)" $'0\n1'

# The first worker that this starts floods, and the next is the real one. The flood has
# a head start, and goes on in a child that the service does not kill.
cat >flooder <<END
#!/bin/sh
[ -e flooded ] && exec "$examples/worker"
: >flooded
kill -STOP \$PPID
for i in 1 2 3; do printf %s '-1 flood'; done
while printf %s '-1 flood'; do :; done 2>/dev/null &
kill -CONT \$PPID
wait
END
chmod +x flooder
: >errors
"$examples/service" ./flooder 1 <pipe >replies 2>errors &
server=$!
exec 4>pipe
is_sandboxed() {
	find_workers
	grep -qs '^Seccomp:.2' "/proc/${workers[0]-0}/status"
}
await is_sandboxed
echo abc >&4
exec 4>&-
run wait $server
slurp out replies
slurp err errors
gave 'a worker that floods is cut off and replaced' 0 $'1\t0\tcba\n' \
	$'service: worker 0 is cut off: it sends unasked\n'

exec 4<>pipe
fails 'the service ends if no worker can run' 1 '*every worker has gone*' \
	"$examples/service" /bin/true 2 <pipe
exec 4>&-

finish
