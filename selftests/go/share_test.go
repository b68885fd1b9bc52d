// SPDX-License-Identifier: GPL-2.0-only

package selftests

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"bslice"
)

var socketTypes = []int{syscall.SOCK_STREAM, syscall.SOCK_SEQPACKET, syscall.SOCK_DGRAM}

func TestSendAndReceive(t *testing.T) {
	leaksNothing(t)
	for _, typ := range socketTypes {
		a, b := socketPair(typ)
		for _, text := range texts {
			s := must(bslice.NewString(text))
			check(bslice.ToSocket(a, s, bslice.ReadOnly))
			got := must(bslice.FromSocket[*bslice.String](b, len(text)))
			holds(t, got, text)
			equal(t, got.ID(), s.ID())
			s.Close()
			got.Close()
		}
		a.Close()
		if typ != syscall.SOCK_DGRAM {
			equal(t, errorOf(bslice.FromSocket[bslice.Object](b, bslice.NoLimit)), io.EOF)
			table := must(bslice.NewTable())
			is(t, bslice.ToSocket(b, table, bslice.ReadOnly), syscall.EPIPE)
			table.Close()
		}
		b.Close()
	}
}

func TestSenderPaysForTheScan(t *testing.T) {
	slice := sliceOf(strings.Repeat("é", page))
	defer slice.Close()
	s := must(slice.Freeze())
	defer s.Close()
	got := narrowed(s, bslice.ReadOnly)
	defer got.Close()

	scanned := counter("scanned")
	equal(t, must(got.Facts()).Runes, page)
	equal(t, counter("scanned"), scanned)
}

func TestReceiveChecksTypeAndLength(t *testing.T) {
	leaksNothing(t)
	a, b := socketPair(syscall.SOCK_STREAM)
	defer a.Close()
	defer b.Close()
	tx, rx := newChannel(bslice.ChannelOptions{})
	objects := []bslice.Object{must(bslice.NewString("four")), sliceOf("four"), must(bslice.NewTable()), tx, rx}
	receivers := []func(int) (bslice.Object, error){
		func(n int) (bslice.Object, error) { return bslice.FromSocket[*bslice.String](b, n) },
		func(n int) (bslice.Object, error) { return bslice.FromSocket[*bslice.Slice](b, n) },
		func(n int) (bslice.Object, error) { return bslice.FromSocket[*bslice.Table](b, n) },
		func(n int) (bslice.Object, error) { return bslice.FromSocket[*bslice.Sender](b, n) },
		func(n int) (bslice.Object, error) { return bslice.FromSocket[*bslice.Receiver](b, n) },
		func(n int) (bslice.Object, error) { return bslice.FromSocket[bslice.Object](b, n) },
	}

	for i, object := range objects {
		for j, receive := range receivers {
			check(bslice.ToSocket(a, object, bslice.ReadOnly))
			got, err := receive(4)
			if i != j && (j < len(objects) || object == rx) {
				is(t, err, bslice.ErrType)
				continue
			}
			check(err)
			equal(t, fmt.Sprintf("%T", got), fmt.Sprintf("%T", object))
			got.Close()
			if i < 2 {
				check(bslice.ToSocket(a, object, bslice.ReadOnly))
				is(t, errorOf(receive(3)), bslice.ErrTooLong)
			}
		}
		defer object.Close()
	}
}

func TestReceiveRefusesBadMessages(t *testing.T) {
	leaksNothing(t)
	s := must(bslice.NewString("good"))
	defer s.Close()
	file, null, device := must(bslice.Share(s, bslice.ReadOnly)), must(os.Open(os.DevNull)), must(os.Open("/dev/bslice"))
	defer file.Close()
	defer null.Close()
	defer device.Close()
	good := int(file.Fd())

	for _, typ := range socketTypes {
		a, b := socketPair(typ)
		for _, bad := range []struct {
			data string
			fds  []int
			want error
		}{
			{"\x00", nil, syscall.EBADMSG},
			{"\x00", []int{good, good}, syscall.EBADMSG},
			{"\x00", []int{int(null.Fd())}, bslice.ErrType},
			{"\x00", []int{int(device.Fd())}, bslice.ErrType},
			{"header", []int{good}, bslice.ErrTooLong},
			{"header", []int{good, good}, syscall.EBADMSG},
		} {
			_, _, err := a.WriteMsgUnix([]byte(bad.data), syscall.UnixRights(bad.fds...), nil)
			check(err)
			check(bslice.ToSocket(a, s, bslice.ReadOnly))
			is(t, errorOf(bslice.FromSocket[bslice.Object](b, bslice.NoLimit)), bad.want)
			must(bslice.FromSocket[*bslice.String](b, 4)).Close()
		}
		a.Close()
		b.Close()
	}
}

func TestReceiveLeavesTheRestOfAStream(t *testing.T) {
	a, b := socketPair(syscall.SOCK_STREAM)
	defer b.Close()
	s := sliceOf("x")
	defer s.Close()
	file := must(bslice.Share(s, bslice.ReadOnly))
	defer file.Close()

	_, _, err := a.WriteMsgUnix([]byte("\x00rest"), syscall.UnixRights(int(file.Fd())), nil)
	check(err)
	a.Close()
	must(bslice.FromSocket[*bslice.Slice](b, 1)).Close()
	equal(t, string(must(io.ReadAll(b))), "rest")
}

func init() {
	children["giver"] = func() {
		conn := must(net.FileConn(os.NewFile(3, "socket"))).(*net.UnixConn)
		check(bslice.ToSocket(conn, must(bslice.NewString("gone")), bslice.ReadOnly))
	}
}

// SO_PASSPIDFD adds a descriptor, or an error number if the sender has gone.
func TestReceiveWithPidfds(t *testing.T) {
	const soPassPidfd = 76
	leaksNothing(t)
	a, b := socketPair(syscall.SOCK_STREAM)
	defer a.Close()
	defer b.Close()
	file, s := must(a.File()), must(bslice.NewString("alive"))
	defer file.Close()
	defer s.Close()

	check(must(b.SyscallConn()).Control(func(fd uintptr) {
		// It is new in Linux 6.5.
		if err := syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, soPassPidfd, 1); err != syscall.ENOPROTOOPT {
			check(err)
		}
	}))
	check(child("giver", file).Run())
	check(bslice.ToSocket(a, s, bslice.ReadOnly))
	for _, want := range []string{"gone", "alive"} {
		got := must(bslice.FromSocket[*bslice.String](b, 5))
		holds(t, got, want)
		got.Close()
	}
}

func TestReceiveWithoutDescriptorsOrTime(t *testing.T) {
	leaksNothing(t)
	a, b := socketPair(syscall.SOCK_STREAM)
	defer a.Close()
	defer b.Close()
	s := sliceOf("x")
	defer s.Close()

	for free := 0; free < 2; free++ {
		check(bslice.ToSocket(a, s, bslice.ReadOnly))
		withFreeDescriptors(free, func() { is(t, errorOf(bslice.FromSocket[*bslice.Slice](b, 1)), syscall.EMFILE) })
	}
	b.SetDeadline(time.Now().Add(time.Millisecond))
	is(t, errorOf(bslice.FromSocket[*bslice.Slice](b, 1)), os.ErrDeadlineExceeded)
}

func TestSharerCannotChangeWhatWasChecked(t *testing.T) {
	s := must(bslice.NewSlice(4, 8))
	defer s.Close()
	file := must(bslice.Share(s, bslice.Write|bslice.Grow))
	defer file.Close()
	got := must(bslice.FromFile[*bslice.Slice](file, 4))
	defer got.Close()

	equal(t, got.Cap(), 4)
	must(file.WriteAt([]byte("far"), int64(page)))
	equal(t, string(must(io.ReadAll(got))), "\x00\x00\x00\x00")
	file.Close()
	is(t, errorOf(bslice.FromFile[*bslice.Slice](file, 4)), bslice.ErrClosed)
}

func TestStringAsStdin(t *testing.T) {
	s := must(bslice.NewString("héllo, 世界"))
	defer s.Close()
	file := must(bslice.Share(s, bslice.ReadOnly))
	defer file.Close()
	cmd := exec.Command("cat")
	cmd.Stdin = file

	equal(t, string(must(cmd.Output())), "héllo, 世界")
}

func init() {
	children["sandboxed"] = func() {
		check(syscall.Chroot("/proc/self/fdinfo"))
		if err := errorOf(bslice.NewTable()); !errors.Is(err, bslice.ErrNoDevice) {
			panic(err)
		}
		slice := must(bslice.FromFile[*bslice.Slice](os.NewFile(3, "slice"), bslice.NoLimit))
		check(slice.BorrowWritable(func(data []byte) error { data[0] = 'J'; return nil }))
		must(must(bslice.NewString("made without /dev")).WriteTo(os.Stdout))
	}
}

func TestChildNeedsNoDevice(t *testing.T) {
	s := sliceOf("hello")
	defer s.Close()
	file := must(bslice.Share(s, bslice.Write))
	defer file.Close()

	equal(t, string(must(child("sandboxed", file).Output())), "made without /dev")
	sliceHolds(t, s, "Jello")
}
