// SPDX-License-Identifier: MIT
/* What all forms of the scan share, and the runes that a cut goes through. */
#include <scan.c> /* NOLINT(bugprone-suspicious-include) */
