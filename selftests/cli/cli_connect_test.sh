#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# bslice connect: with the module, with it on one side, and without it.

# shellcheck source=../support/tap.sh
. selftests/support/tap.sh

# The first moves the connection, and each is more than the socket holds.
head -c 2M /dev/urandom >up
tail -c 700001 up >down
echo hello >hello
mkfifo idle loop output
exec 4<>idle

# The build folder may be closed to other users.
cp "$(command -v bslice)" .
chmod 777 .
umask 0
root=(bslice connect)
nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups ./bslice connect)
to=(--wait 120 sock)

# listen INPUT OPTION...: starts the listener, whose output goes to "heard" and "said".
listen() {
	: >heard
	"${server[@]}" --listen sock "${@:2}" <"$1" >heard 2>said &
	listening=$!
}

# exchanges LABEL MOVED: MOVED is what --verbose says after its first line.
exchanges() {
	local said

	listen down --verbose
	"${client[@]}" "${to[@]}" <up >got && wait $listening && cmp up heard && cmp down got
	result $? "$1: files cross, both at once"
	slurp said said
	[[ $said == 'bslice: sock: connected to process '+([0-9])' of user '+([0-9])$', over the socket\n'"$2" ]]
	result $? '... and --verbose names the transport'
}

behaves() {
	local sender

	exchanges "$@"

	# cat ends only if the peer's end of file closes the listener's output.
	# shellcheck disable=SC2094
	"${server[@]}" --listen sock <loop | cat >loop &
	feed up "${client[@]}" "${to[@]}" | cmp up - && wait $!
	result $? "$1: a pipe comes back through a filter"

	listen idle
	await test -S sock
	"${client[@]}" "${to[@]}" <up >/dev/null &
	sender=$!
	await cmp -s up heard || exit
	end_job KILL $sender
	wait $listening && [[ ! -s said ]]
	result $? "$1: idle input does not outlast a killed peer"

	"${server[@]}" --listen sock </dev/null >output &
	listening=$!
	exec 5<output
	"${client[@]}" "${to[@]}" </dev/zero 2>said &
	sender=$!
	head -c 2M <&5 >/dev/null
	await is_stuck $sender $listening
	result $? "$1: a stalled peer holds up the input"
	end_job KILL $listening
	exec 5<&-
	run wait $sender
	slurp err said
	gave '... and its death fails the send' 1 '' $'bslice: sock: the peer has closed the connection*half\n'
}

moved=$'bslice: sock: moved to channels\n'
server=("${root[@]}") client=("${root[@]}")
behaves 'with the module' "$moved"

listen up
await test -S sock && await is_stuck $listening
kill -STOP $listening
"${client[@]}" "${to[@]}" <down >got &
await is_stuck $! || exit
kill -CONT $listening
wait $! && wait $listening && cmp up got && cmp down heard
result $? 'a peer that was stopped loses nothing'

listen up
"${client[@]}" --need-module --verbose "${to[@]}" </dev/null >got 2>errors &&
	wait $listening && cmp up got && grep -q ', over channels$' errors
result $? '--need-module moves at once'

client+=(--socket-only)
exchanges --socket-only ''
client=("${root[@]}")

server=("${nobody[@]}")
behaves 'with the module on one side' ''
listen /dev/null
fails '--need-module names a peer that cannot' 1 '*sock: the peer stays on the socket*' \
	"${client[@]}" --need-module "${to[@]}" <hello
wait $listening
prints '... and has sent nothing' '' cat heard
server=("${root[@]}") client=("${nobody[@]}")
exchanges 'with the module on the other side' ''
client=("${root[@]}")

head -c 70000 up >some
prints 'input goes in bounded messages with tag 0' $'0 32768\n0 32768\n0 4464\n' \
	meet "$fixtures/peer" describe sock -- sh -c 'exec bslice connect --wait 120 sock <some'
prints 'an abstract name' $'hello\n' meet bslice connect --listen "@$work" -- \
	feed hello bslice connect --wait 120 "@$work" </dev/null

# The terminal's input stays open and idle after its line.
listen idle
SHELL=/bin/sh script -qec 'exec bslice connect --wait 120 sock' /dev/null <loop >/dev/null &
exec 5>loop
echo typed >&5
await grep -qx typed heard && kill $listening && wait $!
result $? 'a terminal is read, and does not outlast the peer'
exec 5>&-

listen /dev/zero
"${client[@]}" "${to[@]}" <idle | true
equal 'a closed pipe ends it with SIGPIPE' "${PIPESTATUS[0]}" 141
wait $listening
listen hello
fails 'closed output' 1 '*write error: Bad file descriptor?' \
	sh -c 'exec bslice connect --wait 120 sock <idle >&-'
wait $listening
listen idle
fails 'input that cannot be read' 1 '*standard input: Is a directory?' "${client[@]}" "${to[@]}" <.
wait $listening
listen idle
"$fixtures/peer" connect sock bytes <some 2>/dev/null
run wait $listening
slurp err said
gave 'a peer with another protocol' 1 '' $'bslice: sock: the peer does not speak bslice\'s protocol\n'

# The sending thread is made the first to see the error, and its message waits for a full
# pipe. The main thread must not end the process before that message is out.
taskset -c 0 bslice connect --listen sock <idle >/dev/null 2>output &
listening=$!
exec 5<output
head -c 64K /dev/zero >output
"$fixtures/peer" connect sock bytes <loop &
exec 6>loop
await grep -q 'Threads:.2' /proc/$listening/status && await is_stuck $listening || exit
chrt --idle -p 0 $listening
echo 'these are not the bytes of a greeting' >&6
await is_stuck $listening
prints '... is named though standard error was stalled' \
	$'bslice: sock: the peer does not speak bslice\'s protocol\n' tr -d '\0' <&5
exec 5<&- 6>&-
wait $listening $!

for signal in HUP INT TERM; do
	env --default-signal bslice connect --listen sock &
	await test -S sock
	end_job $signal $!
	[[ $status == $((128 + $(kill -l $signal))) && ! -e sock ]]
	result $? "SIG$signal removes the socket"
done
server=(env --ignore-signal=HUP "${root[@]}")
listen hello
await test -S sock
kill -HUP $listening
fails "a live listener's name is not taken" 1 '*sock: the name is taken*' bslice connect --listen sock
prints 'an ignored signal stays ignored' $'hello\n' "${client[@]}" "${to[@]}" </dev/null
wait $listening
server=("${root[@]}")

listen hello
await test -S sock
end_job KILL $listening
fails 'nothing listens' 1 '*sock: nothing listens there*' bslice connect --wait 0 sock
listen hello
prints "a dead listener's socket is replaced" $'hello\n' "${client[@]}" "${to[@]}" </dev/null
wait $listening
fails 'a file is not replaced' 1 '*hello: the name is taken*' bslice connect --listen hello
fails 'two transports' 2 '*exclude each other*' bslice connect --need-module --socket-only sock
fails 'a listener does not wait' 2 '*exclude each other*' bslice connect --listen --wait 1 sock

rmmod bslice
behaves 'with no module' ''
fails '--need-module fails before it listens' 1 '*modprobe bslice*' \
	bslice connect --listen --need-module sock
insmod "$BSLICE_KO" || exit

finish
