// SPDX-License-Identifier: MIT
//! Connections, which start on a Unix socket and move to channels if both sides can.

use crate::error::check;
use crate::message::{Slot, Source};
use crate::raw::{millis, Object};
use crate::sys::*;
use crate::{Message, Payload};
use std::ffi::CString;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::io::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

/// Connects with the default options. A path that starts with `@` is an abstract name.
pub fn connect(path: impl AsRef<Path>) -> io::Result<(ConnSender, ConnReceiver)> {
    ConnOptions::default().connect(path)
}

/// Listens with the default options. A socket that a dead listener left is replaced.
pub fn listen(path: impl AsRef<Path>) -> io::Result<Listener> {
    ConnOptions::default().listen(path)
}

/// When a connection moves to channels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Transport {
    /// Once it is busy, if both sides can use the module.
    #[default]
    Auto,
    /// Never.
    SocketOnly,
    /// At once. If that is refused, the connection ends.
    NeedModule,
}

/// The settings of one side of a connection.
///
/// It may gain fields, so start from `default()` and assign to those that should differ.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ConnOptions {
    /// The longest message to receive: 0 for 64 MiB, or `usize::MAX` for any.
    pub max_len: usize,
    /// Whether messages come with no scan, and so with no facts.
    pub binary: bool,
    /// When to move.
    pub transport: Transport,
}

impl ConnOptions {
    /// As [`connect`].
    pub fn connect(self, path: impl AsRef<Path>) -> io::Result<(ConnSender, ConnReceiver)> {
        self.connect_timeout(path, Duration::MAX)
    }

    /// The same, with a limit on the wait for the listener.
    pub fn connect_timeout(
        self,
        path: impl AsRef<Path>,
        timeout: Duration,
    ) -> io::Result<(ConnSender, ConnReceiver)> {
        let path = CString::new(path.as_ref().as_os_str().as_bytes())?;
        halves(|dst| unsafe {
            bslice_connect(dst, path.as_ptr(), self.max_len, self.flags(), millis(timeout))
        })
    }

    /// Makes a connection of a connected `UnixStream`, such as one of a pair.
    pub fn conn_from_fd(
        self,
        socket: impl Into<OwnedFd>,
    ) -> io::Result<(ConnSender, ConnReceiver)> {
        let fd = socket.into();
        halves(|dst| unsafe {
            bslice_conn_from_fd(dst, fd.as_raw_fd(), self.max_len, self.flags())
        })
    }

    /// As [`listen`]. Each connection gets these options.
    pub fn listen(self, path: impl AsRef<Path>) -> io::Result<Listener> {
        let path = CString::new(path.as_ref().as_os_str().as_bytes())?;
        Listener::new(|dst| unsafe {
            bslice_listen(dst, path.as_ptr(), self.max_len, self.flags())
        })
    }

    /// Listens on a `UnixListener` that exists, such as systemd's.
    pub fn listener_from_fd(self, socket: impl Into<OwnedFd>) -> io::Result<Listener> {
        let fd = socket.into();
        Listener::new(|dst| unsafe {
            bslice_listener_from_fd(dst, fd.as_raw_fd(), self.max_len, self.flags())
        })
    }

    fn flags(self) -> u32 {
        let scan = if self.binary { BSLICE_CHANNEL_BYTES } else { 0 };
        match self.transport {
            Transport::Auto => scan,
            Transport::SocketOnly => scan | BSLICE_CONN_SOCKET_ONLY,
            Transport::NeedModule => scan | BSLICE_CONN_NEED_MODULE,
        }
    }
}

/// A socket that accepts connections. Dropping it removes the name that it made.
#[derive(Debug)]
pub struct Listener(Object<bslice_listener>);

// SAFETY: several threads may accept at once.
unsafe impl Sync for Listener {}

impl Listener {
    fn new(make: impl FnOnce(*mut *mut bslice_listener) -> i32) -> io::Result<Listener> {
        Object::new(bslice_listener_free, make).map(Listener)
    }

    /// Waits for a connection.
    pub fn accept(&self) -> io::Result<(ConnSender, ConnReceiver)> {
        self.accept_timeout(Duration::MAX)
    }

    /// The same, with a limit on the wait.
    pub fn accept_timeout(&self, timeout: Duration) -> io::Result<(ConnSender, ConnReceiver)> {
        halves(|dst| unsafe { bslice_listener_accept(self.0.ptr, dst, millis(timeout)) })
    }
}

/// It is readable while a connection waits.
impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        // SAFETY: the listener keeps it open.
        unsafe { BorrowedFd::borrow_raw(bslice_listener_fd(self.0.ptr)) }
    }
}

/// Who is at the other end, as the kernel saw it when it connected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Peer {
    /// Its process ID, or 0 if it is outside this PID namespace.
    pub pid: u32,
    /// Its effective user ID.
    pub uid: u32,
    /// Its effective group ID.
    pub gid: u32,
}

/// What makes the descriptor from [`Conn::poll_fd`] readable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Watch {
    /// A message, or the end of file.
    Messages,
    /// Room to send or flush.
    Room,
    /// Either of them.
    Both,
}

/// What the two halves of a connection share. It is closed when both are dropped.
#[derive(Debug)]
pub struct Conn(Object<bslice_conn>);

// SAFETY: receiving needs the one ConnReceiver mutably, and a direction is shut down only
// when its half is dropped. Any thread may make the other calls.
unsafe impl Sync for Conn {}

fn halves(
    make: impl FnOnce(*mut *mut bslice_conn) -> i32,
) -> io::Result<(ConnSender, ConnReceiver)> {
    let conn = Arc::new(Conn(Object::new(bslice_conn_free, make)?));
    Ok((ConnSender { conn: conn.clone() }, ConnReceiver { conn, slot: Slot::new() }))
}

impl Conn {
    /// Identifies the peer.
    pub fn peer(&self) -> io::Result<Peer> {
        let mut raw = bslice_peer::default();
        check(unsafe { bslice_conn_peer(self.0.ptr, &mut raw) })?;
        Ok(Peer { pid: raw.pid as u32, uid: raw.uid, gid: raw.gid })
    }

    /// Whether it has moved from its socket to channels.
    pub fn has_moved(&self) -> bool {
        unsafe { bslice_conn_has_moved(self.0.ptr) }
    }

    /// Makes a descriptor for an event loop, which is *readable* when there may be what `watch`
    /// names. That choice replaces the last one, for every descriptor of this connection.
    /// An edge-triggered loop, such as tokio's, can ask for both once.
    pub fn poll_fd(&self, watch: Watch) -> io::Result<OwnedFd> {
        let events = match watch {
            Watch::Messages => POLLIN,
            Watch::Room => POLLOUT,
            Watch::Both => POLLIN | POLLOUT,
        };
        let fd = check(unsafe { bslice_conn_fd(self.0.ptr, events) })?;
        // SAFETY: the connection keeps it open. It is an epoll set that the library never reads.
        unsafe { BorrowedFd::borrow_raw(fd) }.try_clone_to_owned()
    }
}

/// The sending half, which any number of threads may use at once. Dropping it gives the peer
/// the end of file. After [`send_timeout`](Self::send_timeout), [`flush`](Self::flush) first.
#[derive(Debug)]
pub struct ConnSender {
    conn: Arc<Conn>,
}

impl ConnSender {
    /// The connection.
    pub fn conn(&self) -> &Conn {
        &self.conn
    }

    /// Sends one message with tag 0, and waits for room. All of it arrives, or none.
    pub fn send(&self, bytes: impl Payload) -> io::Result<()> {
        self.send_timeout(bytes, 0, Duration::MAX)
    }

    /// The same, with a tag.
    pub fn send_tagged(&self, bytes: impl Payload, tag: u64) -> io::Result<()> {
        self.send_timeout(bytes, tag, Duration::MAX)
    }

    /// The same, with a tag and a limit on the wait. It may succeed and leave the end of the
    /// message for [`flush`](Self::flush). Dropping the connection before that loses the message
    /// silently.
    pub fn send_timeout(&self, bytes: impl Payload, tag: u64, timeout: Duration) -> io::Result<()> {
        check(unsafe { bslice_conn_send(self.conn.0.ptr, bytes.span(), tag, millis(timeout)) })
            .map(drop)
    }

    /// Waits until all that was sent would be delivered even if this process died.
    pub fn flush(&self, timeout: Duration) -> io::Result<()> {
        check(unsafe { bslice_conn_flush(self.conn.0.ptr, millis(timeout)) }).map(drop)
    }
}

impl Drop for ConnSender {
    fn drop(&mut self) {
        unsafe { bslice_conn_shutdown(self.conn.0.ptr, SHUT_WR) };
    }
}

/// The receiving half, which lends one message at a time. Dropping it makes the peer's sends
/// fail, and a connection that has not moved yet stay on its socket.
#[derive(Debug)]
pub struct ConnReceiver {
    conn: Arc<Conn>,
    slot: Slot,
}

impl ConnReceiver {
    /// The connection.
    pub fn conn(&self) -> &Conn {
        &self.conn
    }

    /// Borrows the next message. The end of file is `UnexpectedEof`.
    #[inline]
    pub fn recv(&mut self) -> io::Result<Message<'_>> {
        self.recv_timeout(Duration::MAX)
    }

    /// The same, with a limit on the wait.
    #[inline]
    pub fn recv_timeout(&mut self, timeout: Duration) -> io::Result<Message<'_>> {
        self.slot.lend(Source::Conn(self.conn.0.ptr), millis(timeout))
    }

    /// As [`Receiver::wait`](crate::Receiver::wait).
    pub fn wait(&mut self, timeout: Duration) -> io::Result<()> {
        self.slot.fill(Source::Conn(self.conn.0.ptr), millis(timeout))
    }
}

impl Drop for ConnReceiver {
    fn drop(&mut self) {
        unsafe { bslice_conn_shutdown(self.conn.0.ptr, SHUT_RD) };
    }
}
