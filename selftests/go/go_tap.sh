# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# Reports a program from "go test -c" through tap.sh.

# go_tests LABEL PROGRAM
go_tests() {
	local line ran=0

	run env GORACE='halt_on_error=1 atexit_sleep_ms=0' "$2" -test.v -test.timeout=8m
	while IFS= read -r line; do
		case $line in
		'=== '* | PASS | '') ;;
		'--- '*)
			[[ $line == '--- PASS'* ]]
			result $? "$1 ${line#*: }"
			ran=$((ran + 1))
			;;
		*) echo "# $line" ;;
		esac
	done <<<"$out$err"
	((status == 0 && ran > 0))
	result $? "$1 ran to the end"
}
