// SPDX-License-Identifier: MIT

package bslice

import (
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"syscall"
	"unsafe"

	"bslice/internal/uapi"
)

const devicePath = "/dev/bslice"

// ioctl fills in the size that leads args, and makes the call.
func ioctl[T any](fd int, request uintptr, args *T) (int, error) {
	*(*uint32)(unsafe.Pointer(args)) = uint32(unsafe.Sizeof(*args))
	for {
		result, _, errno := syscall.Syscall(syscall.SYS_IOCTL, uintptr(fd), request,
			uintptr(unsafe.Pointer(args)))
		if errno == 0 {
			return int(result), nil
		}
		if errno != syscall.EINTR {
			return -1, errno
		}
	}
}

// briefIoctl is for a call that never waits and does little. It does not tell the scheduler,
// which would hand our work to another thread whenever a peer that we wake takes the CPU.
func briefIoctl[T any](fd int, request uintptr, args *T) (int, error) {
	*(*uint32)(unsafe.Pointer(args)) = uint32(unsafe.Sizeof(*args))
	result, _, errno := syscall.RawSyscall(syscall.SYS_IOCTL, uintptr(fd), request, uintptr(unsafe.Pointer(args)))
	switch errno {
	case 0:
		return int(result), nil
	case syscall.EINTR:
		return ioctl(fd, request, args)
	}
	return -1, errno
}

// device is a nil slice that takes the calls which need no particular handle.
var device struct {
	sync.Mutex
	open bool
	fd   int
}

func deviceIoctl[T any](request uintptr, args *T) (int, error) {
	fd, err := openDevice()
	if err != nil {
		return -1, err
	}
	return ioctl(fd, request, args)
}

func openDevice() (int, error) {
	device.Lock()
	defer device.Unlock()
	if device.open {
		return device.fd, nil
	}
	fd, err := syscall.Open(devicePath, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	switch {
	case err == syscall.ENOENT || err == syscall.ENXIO:
		return -1, ErrNoDevice
	case errors.Is(err, fs.ErrPermission):
		return -1, fmt.Errorf("open %s: %w: join the group bslice, and log in again", devicePath, err)
	case err != nil:
		return -1, fmt.Errorf("open %s: %w", devicePath, err)
	}
	device.fd, device.open = fd, true
	return fd, nil
}

// deriveDevice serves a sandbox that was given an object and cannot open the
// device. If it fails, the call that needs the device reports why.
func deriveDevice(fd int) {
	device.Lock()
	defer device.Unlock()
	if !device.open {
		made, err := ioctl(fd, uapi.IOC_MAKE, &uapi.MakeArgs{})
		device.fd, device.open = made, err == nil
	}
}

var escape struct {
	never bool
	sink  unsafe.Pointer
}

// addressOf gives the address of the first element, for the kernel. The runtime
// does not update such a number when it moves a stack, so this makes the compiler
// put the elements on the heap. The caller must keep them alive.
func addressOf[T any](elements []T) uint64 {
	if len(elements) == 0 {
		return 0
	}
	first := unsafe.Pointer(&elements[0])
	if escape.never {
		escape.sink = first
	}
	return uint64(uintptr(first))
}

func memorySpan(data []byte) uapi.Span {
	return uapi.Span{Type: uapi.SPAN_MEMORY, Offset: addressOf(data), Len: uint64(len(data))}
}

func fdSpan(fd int) uapi.Span {
	return uapi.Span{Type: uapi.SPAN_FD, FD: int32(fd), Len: uapi.END}
}

// bytesOf does not copy, so the result must not be written. Both types begin with
// the pointer to their bytes.
func bytesOf[T ~string | ~[]byte](text T) []byte {
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&text)), len(text))
}

// asString does not copy, so data must never change.
func asString(data []byte) string {
	return *(*string)(unsafe.Pointer(&data))
}
