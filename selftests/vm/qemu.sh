# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154,SC2034
# The virtual machine that "run" boots, and its connection to the caller.

# Where virtualisation is nested, /dev/kvm can exist and its guests hang. With
# no root to mount, a working guest soon panics, which ends QEMU.
kvm_works() {
	[[ -w /dev/kvm ]] && grep -qwE 'vmx|svm' /proc/cpuinfo &&
		timeout -s KILL 10 qemu-system-x86_64 -accel kvm -cpu host -m 1G \
			-nodefaults -display none -no-reboot -kernel "$image" \
			-append panic=-1 &>/dev/null </dev/null
}

# Sets qemu, console and accel. Five-level paging and pointer authentication are
# slow to emulate, so the CPUs lack them. The Cortex-A76 can use 16 KiB pages.
choose_machine() {
	accel=tcg console=ttyS0
	if [[ $kernel == arm64* ]]; then
		qemu=(qemu-system-aarch64 -machine virt -cpu cortex-a76)
		console=ttyAMA0
	elif [[ ! $icount ]] && kvm_works; then
		qemu=(qemu-system-x86_64 -cpu host)
		accel=kvm
	else
		qemu=(qemu-system-x86_64 -cpu 'max,la57=off')
	fi
	if [[ $icount ]]; then
		qemu+=(-icount 'shift=0,sleep=off')
		cpus=1
	fi
}

add_devices() {
	local options='loglevel=5 panic=-1 oops=panic'

	# Skip what is slow to emulate, and the timing checks that a busy host upsets.
	options+=' mitigations=off cryptomgr.notests acpi=noirq'
	options+=' no_timer_check tsc=reliable lpj=8000000'
	# guest/session starts the other CPUs.
	options+=' maxcpus=1 noreplace-smp'
	# The promises must hold where /proc/PID/mem is at its most forceful.
	options+=' proc_mem.force_override=always'
	truncate -s 64M "$tmp/disk"
	qemu+=(
		-accel "$accel" -m "$memory" -smp "$cpus"
		-nodefaults -no-user-config -nic none -display none -no-reboot
		-kernel "$image" -initrd "$tmp/initramfs" -serial "file:$tmp/console"
		-append "console=$console $options"
		-virtfs 'local,path=/,mount_tag=host,readonly=on,security_model=none,multidevs=remap'
		-drive "file=$tmp/disk,if=virtio,format=raw,cache=unsafe"
		-device 'virtio-serial-pci,max_ports=4'
	)
}

boot_on_terminal() {
	"${qemu[@]}" -chardev stdio,id=tty,signal=off -device virtconsole,chardev=tty
}

# Output goes through files, so that the guest cannot power off while a slow
# reader still holds some of it up.
boot_on_pipes() {
	local pid status=0

	touch "$tmp"/{out,err}
	exec 3< <(exec cat 2>/dev/null)
	children+=($!)
	timeout --foreground "$limit" "${qemu[@]}" \
		-chardev stdio,id=in -device virtserialport,nr=1,chardev=in \
		-chardev "file,id=out,path=$tmp/out" -device virtserialport,nr=2,chardev=out \
		-chardev "file,id=err,path=$tmp/err" -device virtserialport,nr=3,chardev=err \
		<&3 &>"$tmp/qemu" &
	pid=$!
	children+=("$pid")

	tail -c +1 -f -s 0.1 --pid=$pid "$tmp/err" >&2 &
	# If this fails, the reader has gone, and the guest goes with it.
	{ tail -c +1 -f -s 0.1 --pid=$pid "$tmp/out" || kill -PIPE $$; } &
	wait $pid || status=$?
	# shellcheck disable=SC2046
	wait $(jobs -p) $!
	return $status
}
