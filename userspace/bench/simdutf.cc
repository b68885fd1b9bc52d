// SPDX-License-Identifier: MIT
// The worker for simdutf. An argument names the implementation to hold it to,
// or is "list", to print those that this CPU runs.
#include <cstdio>
#include <cstring>
#include <err.h>
#include <simdutf.h>

#include "worker.h"

static const simdutf::implementation *simd;

// Validating and counting are two passes, so simdutf gets the text in pieces
// that stay in the first-level cache between them.
static const size_t PIECE = 16 * 1024;

// Copies each piece to dst first, if there is one.
static size_t convert(uint8_t *dst, const uint8_t *src, size_t len)
{
	size_t runes = 0;

	for (size_t pos = 0, n; pos < len; pos += n) {
		auto text = reinterpret_cast<const char *>(src + pos);

		n = len - pos > PIECE ?
			    simdutf::trim_partial_utf8(text, PIECE) :
			    len - pos;
		if (dst)
			text = static_cast<char *>(memcpy(dst + pos, text, n));
		if (!simd->validate_utf8(text, n))
			return 0;
		runes += simd->count_utf8(text, n);
	}
	return runes;
}

static size_t scan(uint8_t *, const uint8_t *src, size_t len)
{
	return convert(nullptr, src, len);
}

static size_t scan_short(uint8_t *, const uint8_t *src, size_t len)
{
	auto text = reinterpret_cast<const char *>(src);

	return simd->validate_utf8(text, len) ? simd->count_utf8(text, len) : 0;
}

// ASCII needs no count.
static size_t scan_short_ascii(uint8_t *dst, const uint8_t *src, size_t len)
{
	if (simd->validate_ascii(reinterpret_cast<const char *>(src), len))
		return len;
	return scan_short(dst, src, len);
}

// One validating pass. simdutf is told the width, and given room enough.
template <typename From, typename To,
	  size_t (simdutf::implementation::*by)(const From *, size_t, To *)
		  const noexcept>
static size_t recode(uint8_t *dst, const uint8_t *src, size_t len)
{
	return (simd->*by)(reinterpret_cast<const From *>(src),
			   len / sizeof(From), reinterpret_cast<To *>(dst));
}

int main(int argc, char **argv)
{
	using any = simdutf::implementation;
	static const operation operations[] = {
		{ "scan", scan },
		{ "scan-short", scan_short },
		{ "scan-short-ascii", scan_short_ascii },
		{ "convert", convert },
		{ "decode-1",
		  recode<char, char, &any::convert_utf8_to_latin1> },
		{ "decode-2",
		  recode<char, char16_t, &any::convert_utf8_to_utf16le> },
		{ "decode-4",
		  recode<char, char32_t, &any::convert_utf8_to_utf32> },
		{ "from-utf16",
		  recode<char16_t, char, &any::convert_utf16le_to_utf8> },
		{ "encode",
		  recode<char32_t, char, &any::convert_utf32_to_utf8> },
		{},
	};
	const auto &all = simdutf::get_available_implementations();

	if (argc > 1 && !strcmp(argv[1], "list")) {
		for (const auto *one : all)
			if (one->supported_by_runtime_system())
				puts(std::string(one->name()).c_str());
		return 0;
	}
	simd = argc > 1 ? all[argv[1]] : all.detect_best_supported();
	if (!simd)
		errx(1, "simdutf has no implementation named %s", argv[1]);
	printf("%s (%s)\n", SIMDUTF_VERSION, std::string(simd->name()).c_str());
	fflush(stdout);
	return serve(operations);
}
