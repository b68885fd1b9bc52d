// SPDX-License-Identifier: MIT

package bslice

import (
	"os"
	"syscall"

	"bslice/internal/uapi"
)

// NoLimit is a maxLen that accepts any length.
const NoLimit = int(^uint(0) >> 1)

// Share returns a file for another process, such as one of an exec.Cmd's ExtraFiles,
// or its Stdin. The caller must close the file too; object stays the caller's.
//
// The file has only those rights, and a length and position of its own. It covers a
// Slice up to Len. The ends of a channel have no rights, and a channel has only one
// Receiver: do not receive while another process does.
func Share(object Object, rights Rights) (*os.File, error) {
	fd, err := object.share(rights)
	if err != nil {
		return nil, wrap("share", err)
	}
	return os.NewFile(uintptr(fd), "bslice"), nil
}

// FromFile accepts an object from a process that may be hostile. T is the type
// expected; Object accepts any but *Receiver. The file stays the caller's.
//
// It fails with ErrType for any other type or file, and with ErrTooLong if a String
// or Slice is longer than maxLen. The sender cannot change what was checked. But a
// Slice's bytes can still change, and whoever shared a Receiver can forge its
// messages. A process that has accepted an object needs no /dev/bslice.
func FromFile[T Object](file *os.File, maxLen int) (object T, err error) {
	raw, err := file.SyscallConn()
	if err != nil {
		return object, wrap("from file", err)
	}
	_, err = control(raw, func(fd int) (_ int, err error) {
		object, err = accept[T](fd, maxLen)
		return 0, err
	})
	return object, wrap("from file", err)
}

// accept makes an object of its own from fd, which stays the caller's.
func accept[T Object](fd, maxLen int) (none T, err error) {
	var fs syscall.Statfs_t

	// To another driver, our ioctl numbers may mean anything.
	if err := syscall.Fstatfs(fd, &fs); err != nil {
		return none, err
	}
	if fs.Type != uapi.FS_MAGIC {
		return none, ErrType
	}

	// The sender can change its own handle at any time, so check a private one.
	_, wantsReceiver := Object(none).(*Receiver)
	if wantsReceiver {
		fd, err = dup(fd)
	} else {
		fd, err = ioctl(fd, uapi.IOC_RESLICE, &uapi.ResliceArgs{
			Flags: uapi.RESLICE_SAME_RIGHTS, Hi: uapi.END, Max: uapi.END})
	}
	if err != nil {
		return none, err
	}
	typ, err := check[T](fd, maxLen)
	if err != nil {
		syscall.Close(fd)
		return none, err
	}
	deriveDevice(fd)
	object, err := objectFrom(fd, typ)
	if err != nil {
		return none, err
	}
	return object.(T), nil
}

// A nil pointer of each type, to test against a type parameter.
var objectTypes = map[uint32]Object{
	uapi.TYPE_SLICE:    (*Slice)(nil),
	uapi.TYPE_STRING:   (*String)(nil),
	uapi.TYPE_TABLE:    (*Table)(nil),
	uapi.TYPE_RECEIVER: (*Receiver)(nil),
	uapi.TYPE_SENDER:   (*Sender)(nil),
}

// check returns the type of fd, if that is a T and not too long.
func check[T Object](fd, maxLen int) (uint32, error) {
	info := uapi.QueryArgs{Flags: uapi.QUERY_NO_FACTS}

	if _, err := ioctl(fd, uapi.IOC_QUERY, &info); err != nil {
		return 0, err
	}
	object := objectTypes[info.Type]
	if _, ok := object.(T); !ok {
		return 0, ErrType
	}
	if _, ok := object.(hasContents); ok && int64(info.Len) > int64(maxLen) {
		return 0, ErrTooLong
	}
	return info.Type, nil
}

// objectFrom takes over fd, and closes it on failure.
func objectFrom(fd int, typ uint32) (object Object, err error) {
	switch typ {
	case uapi.TYPE_SLICE:
		object, err = sliceFrom(fd, nil)
	case uapi.TYPE_STRING:
		object, err = stringFrom(fd, nil)
	case uapi.TYPE_TABLE:
		object = &Table{newHandle(fd)}
	case uapi.TYPE_RECEIVER:
		object, err = receiverFrom(fd, nil)
	case uapi.TYPE_SENDER:
		object, err = senderFrom(fd, nil)
	default:
		syscall.Close(fd)
		err = ErrType
	}
	if err != nil {
		return nil, err
	}
	return object, nil
}
