// SPDX-License-Identifier: MIT
//! Passing descriptors, and watching those that must stay private.

use crate::error::{check, check_input};
use crate::sys::*;
use std::os::unix::io::{AsFd, AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::{io, ptr};

/// Passes a descriptor over a Unix socket, in the form that `bslice_buf_recv` and
/// `bslice_sender_from_socket` expect.
pub fn send_fd(socket: impl AsFd, fd: impl AsFd) -> io::Result<()> {
    let (sock, raw) = (socket.as_fd().as_raw_fd(), fd.as_fd().as_raw_fd());
    check(unsafe { bslice_fd_send(sock, ptr::null(), 0, raw) }).map(drop)
}

/// Receives one descriptor from a Unix socket. The `from_fd` that it goes to checks it.
pub fn recv_fd(socket: impl AsFd) -> io::Result<OwnedFd> {
    let fd =
        check_input(unsafe { bslice_fd_recv(socket.as_fd().as_raw_fd(), ptr::null_mut(), 0) })?;
    // SAFETY: the descriptor is new.
    Ok(unsafe { OwnedFd::from_raw_fd(fd) })
}

/// Makes an epoll set that is readable when `fd` is. It gives no way to reach `fd`, and does
/// not keep it open.
pub fn watch(fd: RawFd) -> io::Result<OwnedFd> {
    /// A `struct epoll_event` with no data, whether or not the architecture packs it.
    #[repr(C, align(8))]
    struct Event([u32; 4]);

    let os_result = |result| if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) };
    // SAFETY: the descriptor is new.
    let set = unsafe { OwnedFd::from_raw_fd(os_result(epoll_create1(EPOLL_CLOEXEC))?) };
    let mut event = Event([EPOLLIN, 0, 0, 0]);
    os_result(unsafe {
        epoll_ctl(set.as_raw_fd(), EPOLL_CTL_ADD, fd, ptr::addr_of_mut!(event).cast())
    })?;
    Ok(set)
}
