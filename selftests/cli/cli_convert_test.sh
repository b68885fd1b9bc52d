#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# bslice convert's names, byte orders, BOMs and short input, against iconv and Python.

# shellcheck source=../support/tap.sh
. selftests/support/tap.sh

cd "$texts" || exit

bytewise() {
	"$fixtures/trickle" <"$1" | "${@:2}"
}

while read -r kind name file; do
	prints_file "to $name, as iconv does" "$file" bslice convert --from utf-8 --to "$name" "$kind.utf-8"
done <iconv/names
for name in UCS-2BE UNICODE; do
	prints_file "from $name" ucs2.utf-8 bslice convert --from $name --to utf-8 iconv/$name
done
for name in UTF-32 UTF32BE UCS-4BE; do
	prints_file "from $name" ucs4.utf-8 bslice convert --strict --from $name --to utf-8 iconv/$name
done
prints_file 'between byte orders' iconv/UCS-4LE \
	bslice convert --from ucs-4be --to ucs-4le iconv/UCS-4BE
prints_file 'between widths in the other byte order' iconv/UCS-2BE \
	bslice convert --from ucs4 --to ucs-2be ucs2.ucs4
fails "iconv's suffixes are named" 2 "*'//TRANSLIT' is not supported*" \
	bslice convert --from utf-8 --to ASCII//TRANSLIT

run bslice convert --strict --from utf-8 --to UCS-4 ucs4.utf-8
slurp text ucs4.ucs4
equal "UCS-4 is in the machine's order, and says that iconv's is not" "$status:$out:$err" \
	"0:$text:bslice: warning: UCS-4 is little-endian here, but big-endian in iconv: say ucs-4le or ucs-4be"$'\n'
for options in '--to utf-8' '--to latin1' '--to utf-8 --strict'; do
	# shellcheck disable=SC2086
	run bslice convert --from ucs4 $options iconv/UCS-4BE
	[[ $err == *"iconv's big-endian UCS-4 use --from ucs-4be"* ]]
	result $? "big-endian input as ucs4 gets advice with $options"
done
run bslice convert --from utf-32be --to utf-8 iconv/UTF-32LE
gave '... and so does little-endian input' 0 '*' '*use --from utf-32le?'
run bslice convert --from ucs-4be --to utf-32le odd.utf-32be
slurp text odd.utf-32le
[[ $status == 0 && $out == "$text" && $err == *'U+D800 at position 1 is no rune'* ]]
result $? 'UTF-32 holds only runes'

prints_file 'utf-8-sig writes a BOM' marked.utf-8-sig \
	bytewise marked.utf-16-le bslice convert --from utf-16le --to utf-8-sig
prints_file '... even for no text' empty.utf-8-sig bslice convert --from ascii --to utf-8-sig empty.txt
prints_file 'utf-8-sig drops one BOM' marked.utf-8 \
	bslice convert --strict --from UTF_8_SIG --to utf-8 marked.utf-8-sig
prints_file '... that comes a byte at a time' marked.utf-8 \
	bytewise marked.utf-8-sig bslice convert --from utf-8-sig --to utf-8
prints '... that is all of the input' '' bslice convert --from utf-8-sig --to utf-16 empty.utf-8-sig
prints_file '... and needs none' accents.txt bslice convert --from utf-8-sig --to utf-8 accents.txt
fails "... and counts it in a bad byte's offset" 1 '*not valid UTF-8 at byte 4?' \
	bslice convert --strict --from utf-8-sig --to utf-8 < <(printf '\357\273\277a\377')
fails 'a BOM that does not fit is explained' 1 '*U+FEFF*use --from utf-8-sig?' \
	bslice convert --from utf-8 --to latin1 bom.txt
prints_file 'utf-32 follows a big-endian BOM' marked.utf-8 \
	bytewise marked.utf-32be bslice convert --from utf-32 --to utf-8
for file in marked.utf-32be iconv/UTF-32; do
	run bytewise $file bslice count
	gave "the BOM of $file is explained" 0 '?*' '*UTF-32 BOM*bslice convert --from utf-32 --to utf-8?'
done

redirect() {
	"${@:2}" <"$1"
}

for file in iconv/cut.!(*.good); do
	slurp text "$file.good"
	for how in redirect feed; do
		run $how "$file" bslice convert --from "${file#*.}" --to utf-8
		gave "$file gives what iconv does, by $how" 1 "$text" '*bytes are not a whole number of*'
	done
done
slurp text iconv/cut-as-ucs2
for how in redirect feed; do
	run $how iconv/cut.utf-16le bslice convert --from utf-16le --to ucs2
	gave "so does a conversion in two passes, by $how" 1 "$text" '*7 bytes are not a whole*'
	fails "--strict gives nothing, by $how" 1 '*7 bytes are not a whole*' \
		$how iconv/cut.utf-16le bslice convert --strict --from utf-16le --to utf-8
done

finish
