// SPDX-License-Identifier: GPL-2.0-only
/*
 * Chooses the text routines and lends them the vector registers. This file is
 * built without vector flags, so the compiler cannot use those too early.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/moduleparam.h>
#include <linux/string.h>

#include "compat.h"
#include "simd/simd.h"

#if defined(CONFIG_X86_64)
#include <asm/cpufeature.h>
#include <asm/fpu/api.h>

#define vector_begin(state) ((void)(state), kernel_fpu_begin())
#define vector_end(state) ((void)(state), kernel_fpu_end())

static const struct bs_utf8_ops *best_ops(void)
{
	bool usable = boot_cpu_has(X86_FEATURE_AVX2) &&
		      boot_cpu_has(X86_FEATURE_POPCNT) &&
		      cpu_has_xfeatures(XFEATURE_MASK_SSE | XFEATURE_MASK_YMM,
					NULL);

	return usable ? &bs_utf8_avx2 : &bs_utf8_portable;
}
#elif defined(CONFIG_ARM64) && defined(CONFIG_KERNEL_MODE_NEON)
#include <asm/neon.h>

#define vector_begin(state) bslice_neon_begin(state)
#define vector_end(state) bslice_neon_end(state)

static const struct bs_utf8_ops *best_ops(void)
{
	return cpu_have_named_feature(ASIMD) ? &bs_utf8_neon :
					       &bs_utf8_portable;
}
#else
#define vector_begin(state) ((void)(state))
#define vector_end(state) ((void)(state))

static const struct bs_utf8_ops *best_ops(void)
{
	return &bs_utf8_portable;
}
#endif

static const struct bs_utf8_ops *chosen __ro_after_init;

static char simd[16] = "auto";
module_param_string(simd, simd, sizeof(simd), 0444);
MODULE_PARM_DESC(simd, "Text routines: auto (default), portable, avx2 or neon");

int __init bslice_simd_init(void)
{
	chosen = strcmp(simd, bs_utf8_portable.name) ? best_ops() :
						       &bs_utf8_portable;
	if (strcmp(simd, "auto") && strcmp(simd, chosen->name)) {
		pr_info("cannot use simd=%s: the best on this CPU is %s\n",
			simd, chosen->name);
		return -EINVAL;
	}
	strscpy(simd, chosen->name, sizeof(simd));
	return 0;
}

/* Preemption may be off until simd_end(), which is why a chunk has a largest size. */
static const struct bs_utf8_ops *simd_begin(struct bslice_vector_state *state,
					    size_t len)
{
	if (chosen == &bs_utf8_portable || len < BS_UTF8_VECTOR_MIN)
		return &bs_utf8_portable;
	vector_begin(state);
	return chosen;
}

static void simd_end(struct bslice_vector_state *state,
		     const struct bs_utf8_ops *ops)
{
	if (ops != &bs_utf8_portable)
		vector_end(state);
}

void bslice_simd_scan(struct bs_utf8_scan *scan, const u8 *src, size_t len)
{
	struct bslice_vector_state state;
	const struct bs_utf8_ops *ops = simd_begin(&state, len);

	ops->scan(scan, src, len);
	simd_end(&state, ops);
}

void bslice_simd_copy(struct bs_utf8_scan *scan, u8 *dst, const u8 *src,
		      size_t len)
{
	struct bslice_vector_state state;
	const struct bs_utf8_ops *ops = simd_begin(&state, len);

	ops->copy(scan, dst, src, len);
	simd_end(&state, ops);
}

size_t bslice_simd_decode(void *dst, size_t *runes, unsigned int width,
			  const u8 *src, size_t len, bool valid)
{
	struct bslice_vector_state state;
	const struct bs_utf8_ops *ops = simd_begin(&state, len);
	size_t used = ops->decode(dst, runes, width, src, len, valid);

	simd_end(&state, ops);
	return used;
}
