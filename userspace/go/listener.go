// SPDX-License-Identifier: MIT

package bslice

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	pathLenMax = 107

	// Anybody who can read a folder can lock it, so the wait for that is bounded.
	lockTries = 200
	lockPause = 5 * time.Millisecond

	backlogPauseMax = 50 * time.Millisecond
)

// ConnOptions are one side's settings for its connections. The zero value gives the
// defaults, which Listen and Dial use.
type ConnOptions struct {
	// MaxLen is the longest message that this side receives: 64 MiB if it is 0, or
	// NoLimit. A longer one fails at the sender with ErrTooLong, and Write cuts its bytes
	// to fit. But the peer does not know the limit until this side has accepted, and
	// what it sends too long before that ends the connection.
	MaxLen int
	// Binary scans nothing, and leaves each message's Facts zero.
	Binary bool
	// SocketOnly never moves to channels.
	SocketOnly bool
	// NeedModule fails at once if this process cannot use the module. It starts the move
	// at once, and ends the connection if that is refused. Dial waits for the outcome,
	// unless it is behind more than 256 KiB of messages or an attachment.
	NeedModule bool
}

func (o ConnOptions) check() (err error) {
	switch {
	case o.MaxLen < 0:
		err = ErrRange
	case o.NeedModule && o.SocketOnly:
		err = explained{syscall.EINVAL, "a connection cannot both need the module and stay on its socket"}
	case o.NeedModule:
		_, err = openDevice()
	}
	return err
}

func (o ConnOptions) checkWith(path string) error {
	const rule = "a socket's name has 1 to 107 bytes, and no NUL"

	if len(path) > pathLenMax {
		return explained{syscall.ENAMETOOLONG, rule}
	}
	if path == "" || strings.Contains(path, "\x00") {
		return explained{syscall.EINVAL, rule}
	}
	return o.check()
}

func unixAddr(path string) *net.UnixAddr {
	return &net.UnixAddr{Net: "unix", Name: path}
}

// Listen listens for connections.
//
// path names a Unix socket, whose permissions decide who may connect. One that starts
// with '@' is an abstract name, open to the whole network namespace. Either has at most
// 107 bytes. A socket that a dead listener left there is replaced; a live one, or any
// other file, is EADDRINUSE. Close removes the name, and the connections go on.
func Listen(path string) (*Listener, error) {
	return ConnOptions{}.Listen(path)
}

// Dial connects to the listener at path, and waits while its backlog is full. Once it
// has returned, ctx has no effect on the connection.
func Dial(ctx context.Context, path string) (*Conn, error) {
	return ConnOptions{}.Dial(ctx, path)
}

// A Listener is a net.Listener whose connections are Conns. Listen and FileListener make one.
type Listener struct {
	sock    *net.UnixListener
	options ConnOptions

	// The file to remove, if it still has the name, or nil.
	file   os.FileInfo
	path   string
	remove sync.Once
}

var _ net.Listener = (*Listener)(nil)

// Listen is the package's Listen, with these options for each connection.
func (o ConnOptions) Listen(path string) (*Listener, error) {
	l := &Listener{options: o, path: path}

	err := o.checkWith(path)
	if err == nil {
		err = l.bind()
	}
	if errors.Is(err, syscall.EADDRINUSE) {
		err = explained{syscall.EADDRINUSE, "the name is taken: by a live socket, or by a file that cannot be replaced"}
	}
	if err != nil {
		return nil, netError("listen", nil, unixAddr(path), err)
	}
	l.sock.SetUnlinkOnClose(false)
	return l, nil
}

func (l *Listener) bind() (err error) {
	if l.path[0] == '@' {
		l.sock, err = net.ListenUnix("unix", unixAddr(l.path))
		return err
	}
	// Without the lock, the second of two that found it abandoned would remove the first's.
	folder := lockFolder(l.path)
	if folder >= 0 {
		defer syscall.Close(folder)
		// A child that was forked meanwhile would keep the lock.
		defer syscall.Flock(folder, syscall.LOCK_UN)
	}
	l.sock, err = net.ListenUnix("unix", unixAddr(l.path))
	if errors.Is(err, syscall.EADDRINUSE) && folder >= 0 && isAbandoned(l.path) && syscall.Unlink(l.path) == nil {
		l.sock, err = net.ListenUnix("unix", unixAddr(l.path))
	}
	if err == nil {
		l.file, _ = os.Lstat(l.path)
	}
	return err
}

// lockFolder returns a descriptor that holds the lock, or -1.
func lockFolder(path string) int {
	// filepath.Dir would resolve ".." without regard to symbolic links.
	folder, _ := filepath.Split(path)
	fd, err := syscall.Open(folder+".", syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return -1
	}
	for tries := 0; tries < lockTries; tries++ {
		err := syscall.Flock(fd, syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return fd
		}
		if err != syscall.EWOULDBLOCK {
			break
		}
		time.Sleep(lockPause)
	}
	syscall.Close(fd)
	return -1
}

// A live listener refuses a datagram socket with EPROTOTYPE, and sees no connection.
func isAbandoned(path string) bool {
	if file, err := os.Lstat(path); err != nil || file.Mode().Type() != os.ModeSocket {
		return false
	}
	probe, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_DGRAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer syscall.Close(probe)
	return syscall.Connect(probe, &syscall.SockaddrUnix{Name: path}) == syscall.ECONNREFUSED
}

// Accept is AcceptConn, for net.Listener.
func (l *Listener) Accept() (net.Conn, error) {
	c, err := l.AcceptConn()
	if err != nil {
		return nil, err // A nil *Conn would not be a nil net.Conn.
	}
	return c, nil
}

// AcceptConn waits for the next connection, but for nothing from its peer.
func (l *Listener) AcceptConn() (*Conn, error) {
	sock, err := l.sock.AcceptUnix()
	if err != nil {
		return nil, err
	}
	return newConn(sock, roleAccepted, l.options), nil
}

// Addr returns the socket's name, as a *net.UnixAddr.
func (l *Listener) Addr() net.Addr { return l.sock.Addr() }

// Close stops listening, and removes the name if Listen made it. Connections go on.
func (l *Listener) Close() error {
	// The name goes first, so that nobody finds it abandoned and has it taken away.
	l.remove.Do(func() {
		if now, err := os.Lstat(l.path); err == nil && os.SameFile(now, l.file) {
			syscall.Unlink(l.path)
		}
	})
	return l.sock.Close()
}

// Dial is the package's Dial, with these options.
func (o ConnOptions) Dial(ctx context.Context, path string) (*Conn, error) {
	if err := o.checkWith(path); err != nil {
		return nil, netError("dial", nil, unixAddr(path), err)
	}
	sock, err := connect(ctx, path)
	if err != nil {
		return nil, netError("dial", nil, unixAddr(path), err)
	}
	c := newConn(sock, roleConnected, o)
	if !o.NeedModule {
		return c, nil
	}
	moved := make(chan error, 1)
	go func() { moved <- c.moveNow() }()
	select {
	case err = <-moved:
	case <-ctx.Done():
		err = ctx.Err()
	}
	// Then the program has to receive first, and learns of a refusal after that.
	if err != nil && err != errBehindMessages {
		c.Close()
		return nil, netError("dial", nil, unixAddr(path), err)
	}
	return c, nil
}

// Nothing can be polled for room in a backlog, and a connect that blocks cannot be ended.
func connect(ctx context.Context, path string) (*net.UnixConn, error) {
	for pause := time.Millisecond; ; pause = lesser(2*pause, backlogPauseMax) {
		sock, err := new(net.Dialer).DialContext(ctx, "unix", path)
		if err == nil {
			return sock.(*net.UnixConn), nil
		}
		if !errors.Is(err, syscall.EAGAIN) {
			return nil, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// FileListener listens on a Unix stream socket that is listening already, such as
// systemd's. Any other is EPROTOTYPE. The file stays the caller's, and gets O_NONBLOCK.
// Close removes no name.
func (o ConnOptions) FileListener(file *os.File) (*Listener, error) {
	if err := o.checkSocket(file, true); err != nil {
		return nil, netError("listen", nil, nil, err)
	}
	sock, err := net.FileListener(file)
	if err != nil {
		return nil, err
	}
	return &Listener{sock: sock.(*net.UnixListener), options: o}, nil
}

// FileConn makes a connection of a connected Unix stream socket, such as one of a pair.
// Any other is EPROTOTYPE. The file gets O_NONBLOCK. The caller should close it, since the
// peer may see no end of file while it is open.
func (o ConnOptions) FileConn(file *os.File) (*Conn, error) {
	if err := o.checkSocket(file, false); err != nil {
		return nil, netError("file", nil, nil, err)
	}
	sock, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	return newConn(sock.(*net.UnixConn), roleUnknown, o), nil
}

func (o ConnOptions) checkSocket(file *os.File, listening bool) error {
	if err := o.check(); err != nil {
		return err
	}
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	_, err = control(raw, func(fd int) (int, error) {
		if _, err := syscall.GetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_TYPE); err != nil {
			return 0, err
		}
		has := func(option, expected int) bool {
			value, err := syscall.GetsockoptInt(fd, syscall.SOL_SOCKET, option)
			return err == nil && value == expected
		}
		fits := has(syscall.SO_DOMAIN, syscall.AF_UNIX) && has(syscall.SO_TYPE, syscall.SOCK_STREAM)
		if listening && !(fits && has(syscall.SO_ACCEPTCONN, 1)) {
			return 0, explained{syscall.EPROTOTYPE, "not a Unix stream socket that is listening"}
		}
		if _, err := syscall.Getpeername(fd); !listening && (!fits || err != nil) {
			return 0, explained{syscall.EPROTOTYPE, "not a Unix stream socket that is connected"}
		}
		return 0, nil
	})
	return err
}
