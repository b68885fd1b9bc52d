/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * All the vector routines. The file that includes this has defined the vec_*()
 * operations, check_vectors(), and the three functions that store packed bytes.
 */
#ifndef BSLICE_UTF8_VECTOR_OPS_H
#define BSLICE_UTF8_VECTOR_OPS_H

#include "vector_facts.h"
#include "vector_scan.h"

#define VECTOR_SCAN_OPS(ops_name)                                             \
	.name = (ops_name), .scan = vector_scan, .facts_of = vector_facts_of, \
	.copy = vector_copy, .copy_whole = vector_copy_whole

/* libbslice defines this, since it converts no text itself. */
#ifdef BS_UTF8_SCAN_ONLY
#define VECTOR_OPS(ops_name)              \
	{                                 \
		VECTOR_SCAN_OPS(ops_name) \
	}
#else
#include "vector_decode.h"
#include "vector_encode.h"
#include "vector_fixed.h"
#include "vector_measure.h"
#include "vector_walk.h"

#define VECTOR_OPS(ops_name)                                                \
	{                                                                   \
		VECTOR_SCAN_OPS(ops_name),                                  \
			.skip = vector_skip,                                \
			.count_pairs = vector_count_pairs,                  \
			.repair = vector_repair, .decode = vector_decode,   \
			.measure = vector_measure, .encode = vector_encode, \
			.transcode = vector_transcode,                      \
	}
#endif

#endif
