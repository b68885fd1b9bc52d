/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The vec_*() operations that AVX2 and AVX-512 share. */
#ifndef BSLICE_UTF8_X86_H
#define BSLICE_UTF8_X86_H

/* The tests also build avx512.c for a CPU that has no such registers. */
#if VEC_BYTES == 64 && !defined(__AVX512VBMI2__)
#define VEC_EMULATED
#endif

/*
 * Repeats a value in every lane. GCC would rebuild a constant in each basic
 * block, on the busy shuffle port; a broadcast from memory is only a load.
 */
static __always_inline vec_t vec_splat_32(uint32_t value)
{
	vec32_t zero = { 0 };
	vec_t v = (vec_t)(zero + value);

#ifndef VEC_EMULATED
	if (__builtin_constant_p(value) && value != 0 && value != ~0U)
		__asm__(".pushsection .rodata.cst4, \"aM\", @progbits, 4\n"
			".balign 4\n"
			"1: .long %c1\n"
			".popsection\n"
			"vpbroadcastd 1b(%%rip), %0"
			: "=v"(v)
			: "i"((int)value));
#endif
	return v;
}

static __always_inline vec_t vec_splat(uint8_t byte)
{
	return vec_splat_32(0x01010101U * byte);
}

/* An optimization barrier: *@v must be computed, into a register, here. */
static __always_inline void vec_settle(vec_t *v)
{
#ifdef VEC_EMULATED
	__asm__("" : "+m"(*v));
#else
	__asm__("" : "+v"(*v));
#endif
}

static __always_inline vec_t vec_shl(vec_t v, int bits)
{
	return (vec_t)((vec16_t)v << bits) & vec_splat(0xFF << bits);
}

static __always_inline vec_t vec_shr(vec_t v, int bits)
{
	return (vec_t)((vec16_t)v >> bits) & vec_splat(0xFF >> bits);
}

#endif
