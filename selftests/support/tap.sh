# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
# What the test scripts share. Starting a program is slow under emulation, so
# results are compared by the shell itself. A script ends with "finish".

# A script that hangs fails, and leaves the guest to the other tests.
[[ ${TAP_WATCHED-} ]] || TAP_WATCHED=yes exec timeout "${TAP_TIMEOUT:-600}" "$0"

set -u -o pipefail
shopt -s extglob
export LC_ALL=C

top=$PWD
fixtures=$BSLICE_BUILD/selftests/cli/fixtures
texts=$fixtures/texts
examples=$BSLICE_BUILD/examples
tests=0 failures=0 status=0 out='' err='' text=''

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
	if (($1 == 0)); then
		echo "ok $((++tests)) $2"
		return
	fi
	printf '# status: %d\n# stdout: %q\n# stderr: %q\n' \
		"$status" "${out:0:600}" "${err:0:600}"
	echo "not ok $((++tests)) $2"
	failures=$((failures + 1))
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

finish() {
	echo "1..$tests"
	((failures == 0))
}
