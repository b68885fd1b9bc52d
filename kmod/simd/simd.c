// SPDX-License-Identifier: GPL-2.0-only
/*
 * Chooses the text routines and lends them the vector registers. This file is
 * built without vector flags, so the compiler cannot use those too early.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/moduleparam.h>
#include <linux/string.h>

#include "simd/simd.h"

static const struct bs_utf8_ops *chosen __ro_after_init;

static char simd[16] = "auto";
module_param_string(simd, simd, sizeof(simd), 0444);
MODULE_PARM_DESC(
	simd, "Text routines: auto (default), portable, avx2, avx512 or neon");

static bool __init is_allowed(const struct bs_utf8_ops *ops)
{
	return !strcmp(simd, "auto") || !strcmp(simd, ops->name);
}

#if defined(CONFIG_X86_64)
#include <asm/cpufeature.h>
#include <asm/fpu/api.h>

#define vector_begin(state) ((void)(state), kernel_fpu_begin())
#define vector_end(state) ((void)(state), kernel_fpu_end())

static bool __init has_avx2(void)
{
	return boot_cpu_has(X86_FEATURE_AVX2) &&
	       boot_cpu_has(X86_FEATURE_POPCNT) &&
	       cpu_has_xfeatures(XFEATURE_MASK_SSE | XFEATURE_MASK_YMM, NULL);
}

/* VBMI2 also rules out the older CPUs that slow down for 512-bit instructions. */
static bool __init has_avx512(void)
{
	return has_avx2() && boot_cpu_has(X86_FEATURE_AVX512BW) &&
	       boot_cpu_has(X86_FEATURE_AVX512VBMI) &&
	       boot_cpu_has(X86_FEATURE_AVX512_VBMI2) &&
	       cpu_has_xfeatures(XFEATURE_MASK_AVX512, NULL);
}

/* The best vector routines that the CPU runs and simd= allows, or NULL. */
static const struct bs_utf8_ops *__init vector_ops(void)
{
	if (is_allowed(&bs_utf8_avx512) && has_avx512())
		return &bs_utf8_avx512;
	if (is_allowed(&bs_utf8_avx2) && has_avx2())
		return &bs_utf8_avx2;
	return NULL;
}
#elif defined(CONFIG_ARM64) && defined(CONFIG_KERNEL_MODE_NEON)
#include <asm/neon.h>

#define vector_begin(state) bslice_neon_begin(state)
#define vector_end(state) bslice_neon_end(state)

static const struct bs_utf8_ops *__init vector_ops(void)
{
	if (is_allowed(&bs_utf8_neon) && cpu_have_named_feature(ASIMD))
		return &bs_utf8_neon;
	return NULL;
}
#else
#define vector_begin(state) ((void)(state))
#define vector_end(state) ((void)(state))

static const struct bs_utf8_ops *__init vector_ops(void)
{
	return NULL;
}
#endif

int __init bslice_simd_init(void)
{
	chosen = vector_ops();
	if (!chosen)
		chosen = &bs_utf8_portable;
	if (!is_allowed(chosen)) {
		pr_info("cannot use simd=%s on this CPU; try simd=auto\n",
			simd);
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

void __bslice_simd_hold(struct bslice_simd *held)
{
	held->ops = simd_begin(&held->state, BS_UTF8_VECTOR_MIN);
}

void __bslice_simd_release(struct bslice_simd *held)
{
	simd_end(&held->state, held->ops);
	held->ops = NULL;
}

void bslice_simd_scan(struct bs_utf8_scan *scan, const u8 *src, size_t len)
{
	struct bslice_vector_state state;
	const struct bs_utf8_ops *ops;
	size_t done = 0;

	if (len >= BS_UTF8_VECTOR_MIN && len < BS_UTF8_VECTOR_MIN_ASCII)
		done = bs_utf8_scan_ascii(scan, src, len);
	ops = simd_begin(&state, len - done);
	ops->scan(scan, src + done, len - done);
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

size_t bslice_simd_skip(const u8 *src, size_t len, u64 *runes, bool valid)
{
	struct bslice_vector_state state;
	const struct bs_utf8_ops *ops = simd_begin(&state,
						   min_t(u64, len, *runes));
	size_t result = ops->skip(src, len, runes, valid);

	simd_end(&state, ops);
	return result;
}

size_t bslice_simd_count_pairs(const u8 *src, size_t len, bool valid)
{
	struct bslice_vector_state state;
	const struct bs_utf8_ops *ops = simd_begin(&state, len);
	size_t result = ops->count_pairs(src, len, valid);

	simd_end(&state, ops);
	return result;
}

size_t bslice_simd_repair(u8 *dst, const u8 *src, size_t len,
			  enum bs_utf8_rule rule)
{
	struct bslice_vector_state state;
	const struct bs_utf8_ops *ops = simd_begin(&state, len);
	size_t result = ops->repair(dst, src, len, rule);

	simd_end(&state, ops);
	return result;
}

size_t bslice_simd_decode(void *dst, size_t *units, enum bs_utf8_form form,
			  const u8 *src, size_t len, bool valid)
{
	struct bslice_vector_state state;
	const struct bs_utf8_ops *ops = simd_begin(&state, len);
	size_t result = ops->decode(dst, units, form, src, len, valid);

	simd_end(&state, ops);
	return result;
}

size_t bslice_simd_measure(struct bs_utf8_scan *scan, const u8 *src,
			   size_t units, enum bs_utf8_form form)
{
	struct bslice_vector_state state;
	const struct bs_utf8_ops *ops = simd_begin(&state, units);
	size_t result = ops->measure(scan, src, units, form);

	simd_end(&state, ops);
	return result;
}

size_t bslice_simd_encode(u8 *dst, size_t room, const u8 *src, size_t *units,
			  enum bs_utf8_form form)
{
	struct bslice_vector_state state;
	const struct bs_utf8_ops *ops = simd_begin(&state, min(*units, room));
	size_t result = ops->encode(dst, room, src, units, form);

	simd_end(&state, ops);
	return result;
}

size_t bslice_simd_transcode(void *dst, unsigned int dst_width, const void *src,
			     unsigned int src_width, size_t runes, u32 max)
{
	struct bslice_vector_state state;
	const struct bs_utf8_ops *ops = simd_begin(&state, runes);
	size_t result = ops->transcode(dst, dst_width, src, src_width, runes,
				       max);

	simd_end(&state, ops);
	return result;
}
