#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# bslice collect when it, a command or its reader floods, stalls or dies.

# shellcheck disable=SC2016,SC2317

# shellcheck source=../support/tap.sh
. selftests/support/tap.sh

# Each script writes the PID of a process that must end to the file that $0 names.
flood='echo $$ >$0; while :; do echo y; done'
idle='echo $$ >$0; exec sleep 1000'

started() {
	local file

	for file; do
		[[ -s $file ]] || return
	done
}

ended() {
	local file

	for file; do
		[[ -s $file && ! -e /proc/$(<"$file") ]] || return
	done
}

# These two run out the time limits, so they do it while the rest goes on.
bslice collect -- sh -c "trap '' TERM; $idle" deaf >/dev/null &
deaf=$!
mkfifo stalled
exec 4<>stalled
bslice collect -- sh -c "$flood" blocked >stalled 4>&- &
blocked=$!
await started deaf blocked
kill $deaf
is_blocked() {
	grep -q pipe_write /proc/$blocked/wchan && ! grep -q 'State:.R' "/proc/$(<blocked)/status"
}
await is_blocked
result $? 'a stalled reader makes a flooding command wait'
kill $blocked

# head exits after one line, but only once all the commands have begun.
first_line() {
	local files

	read -ra files <<<"$1"
	bslice collect --raw "${@:2}" | { await started "${files[@]}" && head -n 1; }
}

run first_line 'a b c d' -- sh -c "$flood" a -- sh -c 'sh -c "$0" b; :' "$flood" \
	-- sh -c 'setsid sh -c "$0" c &' "$flood" -- sh -c "$idle" d
gave 'collect | head ends quietly, by SIGPIPE' 141 $'y\n' ''
await ended a b c d
result $? '... with its commands, their children and their orphans'

to_full_disk() {
	"$@" >/dev/full
}

fails 'a write error is reported' 1 $'bslice: write error: No space left on device\n' \
	to_full_disk bslice collect -- sh -c "$flood" e
await ended e
result $? '... and ends the command'
without_sigpipe() (
	trap '' PIPE
	"$@"
)
run without_sigpipe first_line f -- sh -c "$flood" f
gave 'so is a closed pipe, if SIGPIPE is ignored' 1 $'y\n' $'bslice: write error: Broken pipe\n'

bslice collect -- sh -c 'sh -c "$0" g & wait' "$flood" -- sh -c 'echo $$ >h; kill -STOP $$' \
	>/dev/null 2>errors &
await started g h
{ kill -KILL $! && wait $!; } 2>/dev/null
await ended g h
result $? 'the commands end when collect is killed, even one that is stopped'
prints '... before any write of theirs fails' '' cat errors

polite='trap "printf bye; exit" TERM; printf "hi "; echo $$ >$0; sleep 1000 & wait'
for signal in HUP INT TERM; do
	env --default-signal=INT bslice collect --raw --lines -- sh -c "$polite" $signal >said &
	await started $signal
	kill -$signal $!
	wait $! 2>/dev/null
	equal "on SIG$signal it prints the last words, and dies of it" "$(kill -l $?):$(<said)" \
		"$signal:hi bye"
done

run setsid env --default-signal=INT bslice collect --raw -- \
	sh -c 'trap "echo interrupted; exit" INT; trap "" TERM; kill -INT 0; sleep 1000'
gave 'Ctrl-C reaches the command, which is still heard' 130 $'interrupted\n' ''
run bslice collect -- sh -c 'kill $PPID; exec sleep 1000'
gave 'a command can end collect through its parent' 143 '' '*'
prints 'an ignored signal stays ignored' $'alive\n' \
	bash -c 'exec env --ignore-signal=HUP bslice collect --raw -- sh -c "kill -HUP $$; echo alive"'
prints 'a command gets the signals that it would without collect' \
	"$(grep '^Sig[BI]' /proc/self/status | cat)"$'\n' \
	bash -c 'exec bslice collect --raw -- grep "^Sig[BI]" /proc/self/status'

run bslice collect --raw --lines -- sh -c 'printf "half a line"; kill -KILL $$'
gave 'what a killed command wrote is printed' 137 'half a line' $'bslice: sh: Killed\n'
run bslice collect -- sh -c 'echo $$ >i; kill -KILL $PPID; exec sleep 1000'
gave 'a command whose keeper is killed ends too' 137 '' $'bslice: sh: Killed\n'

run bslice collect -- sh -c 'sleep 1000 >/dev/null & echo $! >daemon'
kill "$(<daemon)"
result $(($? || status)) 'a daemon that closed its output outlives a normal end'

run bash -c 'bslice collect --raw -- yes -- echo quiet | grep -m 1 quiet'
gave 'a quiet command is heard beside a flood' 0 $'*quiet\n' ''

wait $deaf 2>/dev/null
status=$?
await ended deaf
result $(($? || status != 143)) 'a command that ignores SIGTERM is killed'
wait $blocked 2>/dev/null
status=$?
await ended blocked
result $(($? || status != 143)) 'SIGTERM ends collect and its command while the reader stalls'
exec 4>&-

finish
