# SPDX-License-Identifier: GPL-2.0-only
# Prints a page's blocks of one "language".

/^```/ { inside = $0 == "```" language; next }
inside
