#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# bslice list --long and --json, on what fixtures/hoard.c holds.

# shellcheck disable=SC2016

# shellcheck source=../support/tap.sh
. selftests/support/tap.sh

prints 'list runs beside a hoard' '' "$fixtures/hoard" '
	bslice list >plain && bslice list --long >long && bslice list --json >json &&
	cat /sys/class/misc/bslice/bytes >charged && script -qc "bslice list" /dev/null >terminal' \
	</dev/null
slurp plain plain
slurp out long
read -r total <charged
page=$(getconf PAGESIZE) kib=1024 mib=$((1 << 20))

# shellcheck disable=SC2154
[[ $out == "$plain"$'\n'*MESSAGES* && $plain != *$'\n\n'* ]]
result $? 'a script gets only the first table, unless it asks'
slurp text terminal
equal 'a terminal gets all three' "${text//$'\r'/}" "$out"

# has_end NAME END BADGE MESSAGES BYTES QUEUED HELD WAITS STATE
has_end() {
	local columns="${*:2}"

	[[ $out =~ [0-9]\ ${columns// / +}$'\n' ]]
	result $? "$1"
}

has_end 'a channel shows the traffic of all' \
	receiver - 5 $((6 * mib + 50010)) '5[0-9]{4}' $((6 * mib)) 1 '[-a-z]+'
has_end 'a sender shows its attachments' sender 1 2 $((6 * mib)) - $((6 * mib)) 0 -
has_end '... that it is cut off' sender 2 1 10 - 0 0 cut-off
has_end '... or that it waits' sender 3 2 50000 - 0 1 waiting
has_end 'a lane shows what is in it' lane 4 0 0 96 0 0 -

declare -A bytes
while read -r use size; do
	bytes[$use]=$size
done < <(printf %s "${out#*MEMORY*BYTES$'\n'}")
equal "the total is the module's" "${bytes[total]}" "$total"
equal 'a ring counts once' "${bytes[rings]}" $((64 * kib + page))
equal 'a lane counts once' "${bytes[lanes]}" $((128 * kib + page))
equal 'queued attachments count' "${bytes[attachments]}" $((6 * mib))
equal 'a small window counts its whole array' "${bytes[arrays]}" $((5 * mib))
equal 'a slice and a ring that only mappings hold count' "${bytes[mapped]}" \
	$((2 * mib + 512 * kib + page))
equal 'a short string counts' "${bytes[strings]}" 6
equal 'a table counts its immortal strings' "${bytes[tables]}" $((mib + 512))
((bytes[remainder] > 0 && bytes[remainder] < 128 * kib))
result $? 'little is left over'
equal "the parts add up to the module's total" $((bytes[rings] + bytes[lanes] + \
	bytes[attachments] + bytes[arrays] + bytes[mapped] + bytes[strings] + \
	bytes[tables] + bytes[remainder])) "$total"

prints '--json says the same' "$total $((6 * mib)) a\"b\\ [3] True"$'\n' python3 -ISc '
import json
all = json.load(open("json"))
ends = all["descriptors"]
print(all["memory"]["total"], all["memory"]["attachments"],
      next(end["name"] for end in ends if end["type"] == "receiver"),
      list({end["badge"] for end in ends if "badge" in end and end["waiting"]}),
      any(mapping["len"] == 2 << 20 for mapping in all["mappings"]))'
run bslice list --json $$
gave '--json for a process that holds nothing' 0 \
	'{"descriptors": \[\],?"mappings": \[\],?"memory": {"rings": 0, *}}?' ''

# shellcheck source=/dev/null
. "$top/userspace/cli/bslice.bash"
COMP_WORDS=(bslice list --) COMP_CWORD=2
_bslice bslice -- list
equal 'completion offers the options' "${COMPREPLY[*]}" '--help --long --json'

finish
