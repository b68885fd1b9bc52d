# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
# What the test scripts share. Starting a program is slow under emulation, so
# results are compared by the shell itself. A script ends with "finish".

# A script that hangs fails, and leaves the guest to the other tests.
[[ ${TAP_WATCHED-} ]] || TAP_WATCHED=yes exec timeout "${TAP_TIMEOUT:-600}" "$0" "$@"

set -u -o pipefail
shopt -s extglob
export LC_ALL=C

# shellcheck source=result.sh
. selftests/support/result.sh

top=$PWD
fixtures=$BSLICE_BUILD/selftests/cli/fixtures
texts=$fixtures/texts
examples=$BSLICE_BUILD/examples
status=0 out='' err='' text=''

work=$(mktemp -d -p /dev/shm) && cd "$work" || exit
trap 'kill $(jobs -p) 2>/dev/null; rm -rf "$work"' EXIT

# slurp VARIABLE FILE: a variable cannot hold a NUL, so that becomes "<NUL>".
slurp() {
	local part whole=''

	while IFS= read -r -d '' part; do
		whole+="$part<NUL>"
	done <"$2" || whole="cannot read $2"
	printf -v "$1" %s "$whole${part-}"
}

# run COMMAND...: sets status, out and err.
run() {
	"$@" >"$work/.out" 2>"$work/.err"
	status=$?
	slurp out "$work/.out"
	slurp err "$work/.err"
}

# result STATUS NAME: reports the outcome of a check on the last command run.
result() {
	(($1 == 0)) || printf '# status: %d\n# stdout: %q\n# stderr: %q\n' \
		"$status" "${out:0:600}" "${err:0:600}"
	tap "$@"
}

# gave NAME STATUS STDOUT STDERR: judges the last command, by two patterns.
gave() {
	# shellcheck disable=SC2053
	[[ $status == "$2" && $out == $3 && $err == $4 ]]
	result $? "$1"
}

# equal NAME ACTUAL EXPECTED
equal() {
	[[ $2 == "$3" ]] || printf '# got:      %q\n# expected: %q\n' "${2:0:600}" "${3:0:600}"
	[[ $2 == "$3" ]]
	result $? "$1"
}

# prints NAME TEXT COMMAND...: it succeeds quietly, and prints exactly that.
prints() {
	run "${@:3}"
	equal "$1" "$status:$err:$out" "0::$2"
}

# prints_file NAME FILE COMMAND...
prints_file() {
	local expected

	slurp expected "$2"
	prints "$1" "$expected" "${@:3}"
}

# fails NAME STATUS STDERR COMMAND...: it prints nothing but a message.
fails() {
	run "${@:4}"
	gave "$1" "$2" '' "$3"
}

# feed FILE COMMAND...: runs it with the file coming down a pipe.
feed() {
	cat -- "$1" | "${@:2}"
}

# await COMMAND...: gives it two minutes to start succeeding.
await() {
	local deadline=$((SECONDS + 120))

	until "$@"; do
		((SECONDS < deadline)) || return 1
		sleep 0.1
	done
}

# is_stuck PID...: for await. Every thread of theirs sleeps, and has not run since the
# last call.
is_stuck() {
	local before=${states-} pid file one

	states=''
	for pid; do
		for file in "/proc/$pid/task/"*/status; do
			slurp one "$file" 2>/dev/null
			[[ $one == *State:?S* ]] || return
			states+=$pid${one#*voluntary_ctxt_switches}
		done
	done
	[[ $states == "$before" ]]
}

# end_job SIGNAL PID: sets status. The shell's report of the death is dropped.
end_job() {
	kill "-$1" "$2"
	wait "$2"
	status=$?
} 2>/dev/null

# meet LISTENER... -- COMMAND...: runs both, and gives the listener's status. If
# the command fails, the listener would wait for ever.
meet() {
	local listener=() pid

	while [[ $1 != -- ]]; do
		listener+=("$1")
		shift
	done
	"${listener[@]}" &
	pid=$!
	"${@:2}" || kill $pid
	wait $pid
}

# suite LABEL PATTERN PASSED COMMAND...: runs another language's tests. A line that
# matches PATTERN is the result of one, and a pass only if it also matches PASSED.
suite() {
	local line before=$tests

	run "${@:4}"
	while IFS= read -r line; do
		# shellcheck disable=SC2053
		if [[ $line == $2 ]]; then
			[[ $line == $3 ]]
			tap $? "$1 $line"
		elif [[ $line != @('=== '*|PASS|'') ]]; then
			echo "# $line"
		fi
	done <<<"$out$err"
	((status == 0 && tests > before))
	tap $? "$1 ran to the end"
}

# go_tests LABEL PROGRAM: for a program from "go test -c".
go_tests() {
	suite "$1" '--- *' '--- PASS*' \
		env GORACE='halt_on_error=1 atexit_sleep_ms=0' "$2" -test.v -test.timeout=8m "${@:3}"
}
