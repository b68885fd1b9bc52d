# SPDX-License-Identifier: GPL-2.0-only
# Writes each go block of a page into the folder "to" as lineN/main.go, and the text
# block after it as lineN.out. A program without one is expected to print nothing.

/^```go$/ {
	name = to "/line" NR
	system("mkdir " name " && touch " name ".out")
	file = name "/main.go"
	next
}
/^```text$/ { file = name ".out"; next }
/^```/ { file = "" }
file { print >file }
