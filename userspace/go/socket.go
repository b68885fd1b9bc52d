// SPDX-License-Identifier: MIT

package bslice

import (
	"io"
	"net"
	"syscall"
	"unsafe"
)

// ToSocket shares object over a Unix socket, as libbslice's bslice_buf_send does: the
// message is one zero byte with one descriptor. The connection's deadline applies. The other
// end may be FromSocket, C's bslice_buf_recv or Python's from_socket.
func ToSocket(conn *net.UnixConn, object Object, rights Rights) error {
	return wrap("to socket", send(conn, object, rights))
}

func send(conn *net.UnixConn, object Object, rights Rights) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	fd, err := object.share(rights)
	if err != nil {
		return err
	}
	defer syscall.Close(fd)
	return onSocket(raw.Write, func(sock int) error {
		return syscall.Sendmsg(sock, []byte{0}, syscall.UnixRights(fd), nil,
			syscall.MSG_NOSIGNAL|syscall.MSG_DONTWAIT)
	})
}

// FromSocket accepts an object from ToSocket or bslice_buf_send, with the checks of
// FromFile. It returns io.EOF once the peer has closed its end.
//
// A message is refused with EBADMSG unless it has exactly one descriptor, and with
// ErrTooLong if it has more than one byte of data; on a stream, bytes that follow a
// zero byte stay in the socket. A refused message is used up, and its descriptors
// are closed.
func FromSocket[T Object](conn *net.UnixConn, maxLen int) (object T, err error) {
	fd, err := receiveDescriptor(conn)
	if err == io.EOF {
		return object, err
	}
	if err != nil {
		return object, wrap("from socket", err)
	}
	defer syscall.Close(fd)
	object, err = accept[T](fd, maxLen)
	return object, wrap("from socket", err)
}

// onSocket repeats f until it does not have to wait. loop is a RawConn's Read or Write.
func onSocket(loop func(func(uintptr) bool) error, f func(sock int) error) (err error) {
	if err := loop(func(sock uintptr) bool {
		err = f(int(sock))
		return err != syscall.EAGAIN
	}); err != nil {
		return err
	}
	return err
}

func receiveDescriptor(conn *net.UnixConn) (fd int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return -1, err
	}
	err = onSocket(raw.Read, func(sock int) (err error) {
		fd, err = receiveMessage(sock)
		return err
	})
	return fd, err
}

func receiveMessage(sock int) (int, error) {
	// One more than the longest header of bslice_socket_send.
	data := make([]byte, 2049)
	// Room for the 253 descriptors that a peer can send, and for whatever the
	// socket's options add, so that MSG_CTRUNC means a dropped one.
	ancillary := make([]byte, 2048)

	// A stream has no message boundaries, except that a read stops at the end of the
	// bytes that were sent with descriptors. A peek therefore finds that end.
	waiting, _, _, _, err := syscall.Recvmsg(sock, data, nil, syscall.MSG_PEEK|syscall.MSG_DONTWAIT)
	if err != nil {
		return -1, err
	}
	n, used, flags, _, err := syscall.Recvmsg(sock, data[:1], ancillary,
		syscall.MSG_CMSG_CLOEXEC|syscall.MSG_TRUNC|syscall.MSG_DONTWAIT)
	if err != nil {
		return -1, err
	}
	fds := descriptorsIn(ancillary[:used])
	dropped := flags&syscall.MSG_CTRUNC != 0
	// After a zero byte the rest is the caller's. Any other rest must not pass for the
	// start of the next message. Only a stream gives less than was waiting.
	hasRest := (len(fds) > 0 || dropped) && n == 1 && waiting > 1 && data[0] != 0
	if hasRest {
		syscall.Recvmsg(sock, data[:waiting-1], nil, syscall.MSG_DONTWAIT)
	}
	switch {
	case len(fds) > 1:
		err = syscall.EBADMSG
	case dropped:
		err = syscall.EMFILE
	case len(fds) == 0 && n == 0:
		err = io.EOF
	case n > 1 || hasRest:
		err = ErrTooLong
	case len(fds) == 0:
		err = syscall.EBADMSG
	default:
		return fds[0], nil
	}
	for _, fd := range fds {
		syscall.Close(fd)
	}
	return -1, err
}

// descriptorsIn returns those that the peer sent, and closes any that SO_PASSPIDFD added.
func descriptorsIn(ancillary []byte) (fds []int) {
	const scmPidfd = 4

	// The kernel wrote these, so they are well formed.
	messages, _ := syscall.ParseSocketControlMessage(ancillary)
	for i, m := range messages {
		if sent, err := syscall.ParseUnixRights(&messages[i]); err == nil {
			fds = append(fds, sent...)
		} else if m.Header.Level == syscall.SOL_SOCKET && m.Header.Type == scmPidfd && len(m.Data) == 4 {
			syscall.Close(int(*(*int32)(unsafe.Pointer(&m.Data[0]))))
		}
	}
	return fds
}
