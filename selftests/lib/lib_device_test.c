// SPDX-License-Identifier: GPL-2.0-only
/* The library's own descriptor, sandboxes, and what errors say. */
#include "lib_fixture.h"

#include <sys/resource.h>

TEST_F(lib, the_library_keeps_one_handle_until_fini)
{
	DEFINE_BUF(buf);

	EXPECT_EQ(0, bslice_init(-1));
	EXPECT_EQ(0, bslice_init(-1));
	EXPECT_EQ(self->before.handles + 1, counter("handles"));
	ASSERT_EQ(0, set_bytes(&buf, "before"));
	bslice_fini();
	bslice_fini();
	EXPECT_EQ(self->before.handles + 1, counter("handles"));
	EXPECT_EQ(0, bslice_string_from(&buf, bslice_span_buf(&buf)));
	EXPECT_TRUE(buf_says(&buf, "before"));
}

TEST_F(lib, init_takes_any_bslice_descriptor_and_holds_none_of_its_memory)
{
	int device = bs_open(), slice = bs_make(device, 0, PAGE), ends[2];

	ASSERT_EQ(0, pipe(ends));
	EXPECT_EQ(-EBADFD, bslice_init(ends[0]));
	EXPECT_EQ(-EBADF, bslice_init(999));
	EXPECT_EQ(0, bslice_init(device));
	bslice_fini();
	EXPECT_EQ(0, bslice_init(slice));
	EXPECT_EQ(0, close(slice));
	EXPECT_EQ(0, close(device));
	EXPECT_EQ(self->before.arrays, counter("arrays"));
	EXPECT_EQ(BSLICE_ABI_VERSION, bslice_abi_version());
}

TEST_F(lib, the_version_is_three_numbers)
{
	int number;

	EXPECT_EQ(3, sscanf(bslice_version(), "%d.%d.%d", &number, &number,
			    &number));
}

static void find_no_device(struct __test_metadata *_metadata, void *unused)
{
	DEFINE_BUF(buf);

	forbid_open(ENOENT);
	EXPECT_EQ(-ENODEV, bslice_init(-1));
	EXPECT_EQ(-ENODEV, bslice_abi_version());
	EXPECT_EQ(-ENODEV, bslice_buf_append(&buf, "a", 1));
	EXPECT_EQ(-ENODEV, set_string(&buf, "abc"));
	EXPECT_TRUE(is_nil(&buf));
	EXPECT_TRUE(says(-ENODEV, "modprobe"));
}

static void be_refused(struct __test_metadata *_metadata, void *unused)
{
	forbid_open(EPERM);
	EXPECT_EQ(-EACCES, bslice_init(-1));
	EXPECT_TRUE(says(-EACCES, "usermod"));
}

TEST_F(lib, errors_tell_no_device_from_no_permission)
{
	EXPECT_EQ(0, in_child(_metadata, find_no_device, NULL));
	EXPECT_EQ(0, in_child(_metadata, be_refused, NULL));
	ASSERT_EQ(0, bslice_init(-1));
	EXPECT_TRUE(says(-EACCES, "right"));
	EXPECT_STREQ(strerror(EIO), bslice_strerror(-EIO));
}

static void work_in_a_sandbox(struct __test_metadata *_metadata, void *fd)
{
	DEFINE_BUF(text);
	DEFINE_BUF(out);

	forbid_open(ENOENT);
	EXPECT_EQ(0, bslice_buf_from_fd(&text, *(int *)fd, 0, SIZE_MAX));
	EXPECT_EQ(0, bslice_buf_append_span(&out, bslice_span_buf(&text)));
	EXPECT_TRUE(buf_says(&out, "inherited"));
}

TEST_F(lib, a_sandbox_needs_only_the_handle_that_it_was_given)
{
	DEFINE_BUF(text);
	int fd;

	ASSERT_EQ(0, set_string(&text, "inherited"));
	fd = bslice_buf_share(&text, 0, 0);
	bslice_fini();
	EXPECT_EQ(0, in_child(_metadata, work_in_a_sandbox, &fd));
	close(fd);
}

static void meet_no_ioctl(struct __test_metadata *_metadata, void *fds)
{
	filter_calls(SYS_ioctl, SECCOMP_RET_TRAP, SECCOMP_RET_ALLOW);
	for (int *fd = fds; *fd >= 0; fd++) {
		struct bslice_span span = { BSLICE_SPAN_FD, *fd, 0,
					    BSLICE_END };
		struct bslice_scanner scanner = {};
		struct bslice_sender *sender;

		EXPECT_EQ(-EBADFD, bslice_init(*fd));
		EXPECT_EQ(-EBADFD, bslice_fd_set_name(*fd, "name"));
		EXPECT_EQ(-EBADFD, bslice_scanner_feed(&scanner, span));
		EXPECT_EQ(-EBADFD, bslice_sender_from_fd(&sender, *fd));
	}
}

TEST_F(lib, no_ioctl_goes_to_a_descriptor_that_is_not_ours)
{
	int fds[] = { open("/dev/null", O_RDONLY), sealed_memfd("a", 1, 0),
		      socket(AF_UNIX, SOCK_STREAM, 0), -1 };

	ASSERT_LE(0, fds[0]);
	EXPECT_EQ(0, in_child(_metadata, meet_no_ioctl, fds));
}

TEST_F(lib, an_error_from_another_file_is_not_blamed_on_bslice)
{
	struct rlimit limit = { 1, 1 };
	int sealed = sealed_memfd("", 0, F_SEAL_WRITE);
	int file = sealed_memfd("", 0, 0);
	DEFINE_BUF(buf);

	ASSERT_EQ(0, set_bytes(&buf, "some bytes"));
	EXPECT_EQ(-EPERM, bslice_buf_sendfile(&buf, sealed, NULL));
	EXPECT_STREQ(strerror(EPERM), bslice_strerror(-EPERM));
	signal(SIGXFSZ, SIG_IGN);
	ASSERT_EQ(0, setrlimit(RLIMIT_FSIZE, &limit));
	EXPECT_EQ(-EFBIG, bslice_buf_sendfile(&buf, file, NULL));
	EXPECT_STREQ(strerror(EFBIG), bslice_strerror(-EFBIG));

	/* With no failure to go by, the words cover both sources. */
	EXPECT_TRUE(says(-ENOSPC, "on the device"));
	EXPECT_TRUE(says(-ENOSPC, "may not grow"));
	ASSERT_EQ(0, bslice_buf_window(&buf, &buf, 0, 1, BSLICE_RIGHT_WRITE));
	EXPECT_EQ(-ENOSPC, bslice_buf_append(&buf, "a", 1));
	EXPECT_FALSE(says(-ENOSPC, "on the device"));
	EXPECT_EQ(-EACCES, bslice_buf_share(&buf, BSLICE_RIGHT_GROW, 0));
	EXPECT_TRUE(says(-EACCES, "the handle lacks the right"));
}

static void meet_a_policy(struct __test_metadata *_metadata, void *code)
{
	int memfd = sealed_memfd("a", 1, STRONG_SEALS), err = -*(int *)code;
	const char *words = err == -EPERM ? strerror(EPERM) : "SELinux";
	DEFINE_BUF(buf);

	EXPECT_EQ(0, bslice_init(-1));
	filter_calls(SYS_ioctl, SECCOMP_RET_ERRNO | -err, SECCOMP_RET_ALLOW);
	EXPECT_EQ(err, bslice_buf_make(&buf, 1, 1));
	EXPECT_TRUE(says(err, words));
	EXPECT_EQ(err, bslice_string_adopt(&buf, memfd));
	EXPECT_TRUE(says(err, words));
}

TEST_F(lib, a_security_policy_is_not_taken_for_a_missing_right_or_seal)
{
	EXPECT_EQ(0, in_child(_metadata, meet_a_policy, &(int){ EPERM }));
	EXPECT_EQ(0, in_child(_metadata, meet_a_policy, &(int){ EACCES }));
}

/* A 32-bit program has other names for two of the calls. */
#ifdef SYS_mmap2
#define SYS_MMAP SYS_mmap2
#define SYS_FSTATFS SYS_fstatfs64
#else
#define SYS_MMAP SYS_mmap
#define SYS_FSTATFS SYS_fstatfs
#endif

/* Allows the calls that a receiver on a socket is documented to need. */
static void allow_only_receiving(void)
{
	static const int calls[] = {
#ifdef SYS_socketcall
		SYS_socketcall,
#endif
		SYS_recvmsg,	SYS_FSTATFS,  SYS_ioctl,
		SYS_MMAP,	SYS_mprotect, SYS_pread64,
		SYS_munmap,	SYS_close,    SYS_exit_group,
	};

	filter_many_calls(calls, ARRAY_SIZE(calls), SECCOMP_RET_ALLOW,
			  SECCOMP_RET_TRAP);
}

static void receive_confined(struct __test_metadata *_metadata, void *sock)
{
	char *bytes = pattern(3 * PAGE);
	struct bslice_facts facts;
	DEFINE_BUF(text);

	allow_only_receiving();
	EXPECT_EQ(0, bslice_buf_recv(&text, *(int *)sock, 0, SIZE_MAX));
	EXPECT_TRUE(buf_is(&text, bytes + 1, 2 * PAGE));
	EXPECT_EQ(0, bslice_span_facts(bslice_span_buf(&text), &facts));
}

TEST_F(lib, a_receiver_needs_only_the_documented_system_calls)
{
	DEFINE_BUF(text);
	int ends[2];

	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	ASSERT_EQ(0, set_string(&text, pattern(3 * PAGE)));
	ASSERT_EQ(0, bslice_buf_slice(&text, &text, 1, 2 * PAGE + 1));
	ASSERT_EQ(0, bslice_buf_send(&text, ends[0], 0, 0));
	bslice_fini();
	EXPECT_EQ(0, in_child(_metadata, receive_confined, &ends[1]));
}

TEST_HARNESS_MAIN
