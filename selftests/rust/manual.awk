# SPDX-License-Identifier: GPL-2.0-only
# Writes each rust block of a page into the folder "to" as lineN.rs, and the text block
# after it as lineN.out.

/^```rust$/ { name = to "/line" NR; file = name ".rs"; printf "" >(name ".out"); next }
/^```text$/ { file = name ".out"; next }
/^```/ { file = "" }
file { print >file }
