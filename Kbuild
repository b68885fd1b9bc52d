# SPDX-License-Identifier: GPL-2.0-only

obj-m := bslice.o

# The layers, from the top. Each uses only those below it.
bslice-y := $(addprefix kmod/, main.o fops.o)
bslice-y += $(addprefix kmod/ioctl/, call.o channel.o dispatch.o \
	handle.o inspect.o rune.o send.o slice.o string.o table.o transcode.o)
bslice-y += $(addprefix kmod/file/, channel.o fdinfo.o inode.o mmap.o \
	open.o read_write.o)
bslice-y += $(addprefix kmod/channel/, attach.o attachments.o badge.o budget.o channel.o \
	deadline.o drain.o ends.o lane.o queue.o read.o receive.o \
	refill.o report.o sender.o ring.o send.o)
bslice-y += $(addprefix kmod/object/, append.o claim.o freeze.o handle.o \
	header.o slice.o string_handle.o table.o)
bslice-y += $(addprefix kmod/text/, adopt.o builder.o compare.o cursor.o \
	decode.o encode.o index.o operand.o repair.o rune_slice.o scan.o \
	string.o summary.o transcode.o walk.o)
bslice-y += $(addprefix kmod/memory/, account.o array.o counters.o \
	fault.o headroom.o limits.o pins.o range.o)
include $(src)/kmod/simd/Kbuild.include
bslice-y += kmod/trace.o

ccflags-y := -I$(src)/uapi -I$(src)/kmod

ifdef BSLICE_GCOV
GCOV_PROFILE := y
endif

# Only a kernel with KCOV acts on this.
KCOV_INSTRUMENT := y
