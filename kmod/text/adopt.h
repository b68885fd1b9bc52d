/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_TEXT_ADOPT_H
#define BSLICE_TEXT_ADOPT_H

#include "text/string.h"

struct bslice_string *bslice_string_adopt(struct file *memfd);

#endif
