# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Completion for bslice(1). Commands and options are read from its --help.

_bslice() {
	local cur=$2 prev=$3 command=${COMP_WORDS[1]} words i

	for ((i = 2; i < COMP_CWORD; i++)); do
		if [[ $command =~ ^(exec|collect)$ && ${COMP_WORDS[i]} == -- ]]; then
			[[ $prev == -- ]] &&
				readarray -t COMPREPLY < <(compgen -c -- "$cur")
			return
		fi
	done

	if ((COMP_CWORD == 1)); then
		words="--help --version $("$1" --help |
			sed -n 's/^  \([a-z][a-z]*\) .*/\1/p')"
	elif [[ $prev == --from || $prev == --to ]]; then
		words='utf-8 utf-8-sig utf-16 utf-16le utf-16be utf-32 utf-32le utf-32be
			ascii latin1 ucs2 ucs-2le ucs-2be ucs4 ucs-4le ucs-4be'
	elif [[ $cur == -* ]]; then
		words="--help $("$1" "$command" --help 2>/dev/null |
			sed -n 's/^  \(--[a-z-]*\).*/\1/p')"
	elif [[ $command == list ]]; then
		words=$(cd /proc && echo [0-9]*)
	else
		return
	fi
	readarray -t COMPREPLY < <(compgen -W "$words" -- "$cur")
}

complete -o default -F _bslice bslice
