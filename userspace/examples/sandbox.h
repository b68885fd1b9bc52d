/* SPDX-License-Identifier: MIT */
/* A sandbox with no files, no privilege, and only the calls that channels need. */
#ifndef SANDBOX_H
#define SANDBOX_H

#include <grp.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "example.h"

#define NOBODY 65534

#if defined(__x86_64__) && defined(__LP64__)
#define SANDBOX_ARCH AUDIT_ARCH_X86_64
#elif defined(__AARCH64EL__)
#define SANDBOX_ARCH AUDIT_ARCH_AARCH64
#endif

#ifdef SANDBOX_ARCH

#define LOAD(field) \
	BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
/* Skips the next @count instructions unless the loaded value is @value. */
#define IF_EQUAL(value, count) \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, count)
#define ACCEPT BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define REFUSE BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)

static inline void filter_system_calls(void)
{
	/* clang-format off */
	static struct sock_filter filter[] = {
		/* Another architecture numbers its calls differently. */
		LOAD(arch),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SANDBOX_ARCH, 1, 0),
		REFUSE,
		LOAD(nr),
		/* To wait for room in a lane, and to map attached strings. */
		IF_EQUAL(SYS_fstatfs, 1), ACCEPT,
		IF_EQUAL(SYS_fcntl, 1), ACCEPT,
		IF_EQUAL(SYS_mmap, 1), ACCEPT,
		IF_EQUAL(SYS_mprotect, 1), ACCEPT,
		IF_EQUAL(SYS_munmap, 1), ACCEPT,
		IF_EQUAL(SYS_pread64, 1), ACCEPT,
		IF_EQUAL(SYS_close, 1), ACCEPT,
		/* For malloc(), error messages and exiting. */
		IF_EQUAL(SYS_brk, 1), ACCEPT,
		IF_EQUAL(SYS_write, 1), ACCEPT,
		IF_EQUAL(SYS_exit_group, 1), ACCEPT,
		/* No ioctl that makes an object, as a receiving end could. */
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ioctl, 1, 0),
		REFUSE,
		LOAD(args[1]),
		IF_EQUAL(BSLICE_IOC_SEND, 1), ACCEPT,
		IF_EQUAL(BSLICE_IOC_WAIT, 1), ACCEPT,
		IF_EQUAL(BSLICE_IOC_NOTIFY, 1), ACCEPT,
		IF_EQUAL(BSLICE_IOC_TAKE, 1), ACCEPT,
		IF_EQUAL(BSLICE_IOC_QUERY, 1), ACCEPT,
		REFUSE,
	};
	/* clang-format on */
	struct sock_fprog program = { sizeof(filter) / sizeof(*filter),
				      filter };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
		err(1, "seccomp");
}

#else

static inline void filter_system_calls(void)
{
	errx(1, "the seccomp filter is written for x86-64 and arm64 only");
}

#endif

/* Needs root. The new root folder is deleted, so it stays empty. */
static inline void enter_sandbox(void)
{
	char root[] = "/tmp/sandbox-XXXXXX";

	if (!mkdtemp(root) || chdir(root) || rmdir(root) || chroot("."))
		err(1, "cannot enter an empty root folder");
	if (setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY))
		err(1, "cannot become user %d", NOBODY);
	filter_system_calls();
}

#endif
