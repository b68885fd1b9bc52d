#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The examples that use connections: three echo servers and their client.

# shellcheck source=../support/tap.sh
. selftests/support/tap.sh

head -c 2M /dev/urandom >data
mkfifo idle output
exec 4<>idle

answers() {
	"$examples/echo_client" sock 2>/dev/null
}

is_served() {
	prints "$1" $'héllo: 5 runes\n: 0 runes\n' "$examples/echo_client" sock héllo ''
}

count_descriptors() {
	local all=("/proc/$server/fd/"*)

	descriptors=${#all[@]}
}

# has_descriptors LEAST MOST
has_descriptors() {
	count_descriptors
	((descriptors >= $1 && descriptors <= $2))
}

start() {
	"$examples/$1" sock 2>errors &
	server=$!
	await answers
	await is_stuck $server
	count_descriptors
	at_rest=$descriptors
}

# serves PROGRAM OPTION...: the options are for the clients that misbehave.
serves() {
	local connect=(bslice connect sock "${@:2}") name="$*" staller flooder

	start "$1"
	"${connect[@]}" <data >output &
	staller=$!
	exec 5<output
	head -c 1 <&5 >first
	await is_stuck $staller $server
	result $? "$name sleeps while a client does not read"
	is_served '... and serves another'

	"${connect[@]}" </dev/zero > >(head -c 1M >/dev/null && touch flooding && cat >/dev/null) &
	flooder=$!
	await rm flooding 2>/dev/null
	is_served '... also during a flood'
	kill -STOP $flooder
	is_served '... when the flooder is stopped'
	end_job KILL $flooder
	is_served '... and when it is killed'

	cat first - <&5 | cmp data - && wait $staller
	result $? '... and the slow client gets every byte'
	exec 5<&-
	# The library keeps the device open from the first move on.
	await has_descriptors 0 $((at_rest + 1)) && [[ ! -s errors ]]
	result $? '... and nothing of the clients is left'
	end_job TERM $server
}

outlasts_a_lack_of_descriptors() {
	local idlers=() free=0

	start "$1"
	for _ in 1 2; do
		bslice connect sock <idle &
		idlers+=($!)
	done
	# Each client takes two.
	await has_descriptors $((at_rest + 4)) $((at_rest + 4))
	while [[ -L /proc/$server/fd/$free ]]; do
		free=$((free + 1))
	done
	prlimit --pid $server --nofile=$free
	"$examples/echo_client" sock late >reply &
	await is_stuck $! && await grep -q '^State:.S' /proc/$server/status
	result $? "$1 sleeps while it has no descriptor for a client"
	kill "${idlers[@]}"
	wait $!
	prints '... and serves that client later' $'late: 4 runes\n' cat reply
	end_job TERM $server
}

serves echo_server
for program in echo_epoll echo_uv; do
	serves $program
	outlasts_a_lack_of_descriptors $program
done
serves echo_epoll --socket-only
fails 'the client says that nothing listens' 1 '*sock: nothing listens*' "$examples/echo_client" sock

finish
