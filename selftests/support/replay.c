// SPDX-License-Identifier: GPL-2.0-only

#include "replay.h"

struct replay replay_open(struct __test_metadata *_metadata, const char *topic)
{
	const char *build = getenv("BSLICE_BUILD") ?: "build";
	char path[PATH_MAX], *data;
	struct stat st;
	int fd;

	snprintf(path, sizeof(path), "%s/oracle/%s.bin", build, topic);
	fd = open(path, O_RDONLY);
	ASSERT_EQ(0, fstat(fd, &st)) TH_LOG("cannot open %s", path);
	ASSERT_LT(0, st.st_size);
	data = scratch(st.st_size);
	ASSERT_EQ(st.st_size, read(fd, data, st.st_size));
	close(fd);
	return (struct replay){ data, data + st.st_size };
}

bool replay_more(const struct replay *replay)
{
	return replay->at < replay->end;
}

const char *next_bytes(struct replay *replay, size_t len)
{
	if (len > (size_t)(replay->end - replay->at))
		abort();
	replay->at += len;
	return replay->at - len;
}

int64_t next(struct replay *replay)
{
	int64_t number;

	memcpy(&number, next_bytes(replay, sizeof(number)), sizeof(number));
	return number;
}

struct blob next_blob(struct replay *replay)
{
	size_t len = next(replay);

	return (struct blob){ next_bytes(replay, len), len };
}

struct bslice_facts next_facts(struct replay *replay)
{
	struct bslice_facts facts;

	facts.runes = next(replay);
	facts.first_invalid = next(replay);
	facts.valid = next(replay);
	facts.kind = next(replay);
	return facts;
}

uint32_t crc32(const char *data, size_t len)
{
	static uint32_t table[256];
	uint32_t crc = ~0U;

	for (uint32_t byte = 0; !table[255]; byte++) {
		table[byte] = byte;
		for (int bit = 0; bit < 8; bit++)
			table[byte] = table[byte] >> 1 ^
				      (table[byte] & 1 ? 0xedb88320 : 0);
	}
	while (len--)
		crc = crc >> 8 ^ table[(uint8_t)(crc ^ *data++)];
	return ~crc;
}

void expect_digest(struct __test_metadata *_metadata, struct replay *replay,
		   const char *data, int64_t len)
{
	ASSERT_LE(0, len);
	EXPECT_EQ(next(replay), len);
	EXPECT_EQ(next(replay), crc32(data, len));
}

void expect_contents(struct __test_metadata *_metadata, struct replay *replay,
		     int fd)
{
	static char buf[8 * MIB];

	expect_digest(_metadata, replay, buf,
		      sys(pread(fd, buf, sizeof(buf), 0)));
}

void expect_string(struct __test_metadata *_metadata, struct replay *replay,
		   int string)
{
	EXPECT_LE(0, string);
	expect_contents(_metadata, replay, string);
	expect_facts(_metadata, next_facts(replay), bs_facts(string));
	close(string);
}
