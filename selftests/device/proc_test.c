// SPDX-License-Identifier: GPL-2.0-only
/* What /proc and the counters show an administrator. */
#include "fixture.h"

#define fdinfo(fd, key) read_field(proc_path("fdinfo", fd), "bslice-" key ":")
#define fdinfo_has(fd, line) file_has(proc_path("fdinfo", fd), line)

/* The inode number of the mapping at @map if it has @name, or else 0. */
static __u64 mapped_inode(const char *map, const char *name)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	unsigned long long start, inode, found = 0;
	char line[512];

	while (maps && fgets(line, sizeof(line), maps))
		if (sscanf(line, "%llx-%*x %*s %*s %*s %llu", &start, &inode) &&
		    start == (uintptr_t)map && strstr(line, name))
			found = inode;
	if (maps)
		fclose(maps);
	return found;
}

TEST_F(bslice, descriptors_are_named)
{
	EXPECT_NE(NULL, strstr(link_of(bs_make(dev, 0, 1)), "bslice:slice"));
	EXPECT_NE(NULL, strstr(link_of(string_from("text")), "bslice:string"));
	EXPECT_NE(NULL, strstr(link_of(bs_make_table(dev)), "bslice:table"));
}

TEST_F(bslice, mappings_name_their_array)
{
	int slice = slice_from("slice"), string = frozen_of("string", 6);
	int adopted = adopted_of("memfd", 5);

	EXPECT_EQ(bs_info(slice).array_id,
		  mapped_inode(map_shared(slice, 0, 1, PROT_RW),
			       "bslice:slice"));
	EXPECT_EQ(bs_info(string).array_id,
		  mapped_inode(map_shared(string, 0, 1, PROT_READ),
			       "bslice:string"));
	EXPECT_EQ(bs_info(adopted).array_id,
		  mapped_inode(map_shared(adopted, 0, 1, PROT_READ),
			       "bslice:string"));
}

TEST_F(bslice, fdinfo_of_a_slice)
{
	int fd = bs_reslice(bs_make(dev, 0, 100), 10, 30, 70);

	EXPECT_TRUE(fdinfo_has(fd, "bslice-type:\tslice\n"));
	EXPECT_TRUE(fdinfo_has(dev, "bslice-type:\tslice\n"));
	EXPECT_TRUE(fdinfo_has(fd, "bslice-rights:\twrite,grow,edges\n"));
	EXPECT_EQ(20, fdinfo(fd, "len"));
	EXPECT_EQ(60, fdinfo(fd, "cap"));
	EXPECT_EQ(10, fdinfo(fd, "offset"));
	EXPECT_EQ(bs_info(fd).array_id, fdinfo(fd, "array"));
	EXPECT_EQ(-1, fdinfo(fd, "runes"));
}

TEST_F(bslice, fdinfo_of_a_string_never_scans)
{
	int fd = frozen_of("caf\xc3\xa9", 5);

	EXPECT_TRUE(fdinfo_has(fd, "bslice-type:\tstring\n"));
	EXPECT_EQ(bs_info(fd).id, fdinfo(fd, "id"));
	EXPECT_EQ(5, fdinfo(fd, "len"));
	EXPECT_EQ(-1, fdinfo(fd, "runes"));
	EXPECT_EQ(4, bs_facts(fd).runes);
	EXPECT_EQ(4, fdinfo(fd, "runes"));
	EXPECT_EQ(1, fdinfo(fd, "valid"));
	EXPECT_EQ(0, fdinfo(string_from("\xff\xfe"), "valid"));
}

TEST_F(bslice, fdinfo_of_a_table)
{
	int table = bs_make_table(dev);
	int word = bs_intern(table, span_str("word"), 0, NULL);

	EXPECT_TRUE(fdinfo_has(table, "bslice-type:\ttable\n"));
	EXPECT_EQ(bs_info(table).id, fdinfo(table, "id"));
	EXPECT_EQ(1, fdinfo(table, "len"));
	EXPECT_TRUE(fdinfo_has(word, "bslice-state:\tmortal\n"));
}

TEST_F(bslice, counters_follow_objects)
{
	struct counters start = counters_now(), now;
	int slice = bs_make(dev, MIB, MIB), string;
	char *map;

	dup(slice);
	now = counters_now();
	EXPECT_EQ(start.arrays + 1, now.arrays);
	EXPECT_EQ(start.handles + 1, now.handles);
	EXPECT_LE(start.bytes + MIB, now.bytes);
	EXPECT_GE(start.bytes + MIB + MIB / 100, now.bytes);

	string = bs_string(dev, span_fd(slice));
	EXPECT_EQ(start.arrays + 2, counter("arrays"));
	EXPECT_EQ(start.strings + 1, counter("strings"));

	/* The mapping alone holds the array. */
	map = map_shared(string, 0, MIB, PROT_READ);
	close(string);
	EXPECT_EQ(start.arrays + 2, counter("arrays"));
	munmap(map, MIB);
	expect_counters(_metadata, now);
}

TEST_HARNESS_MAIN
