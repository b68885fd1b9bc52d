# SPDX-License-Identifier: GPL-2.0-only

$(O)/selftests/lib_memory_test: private override LDFLAGS += \
	-Wl,--wrap=malloc,--wrap=reallocarray,--wrap=mmap64
