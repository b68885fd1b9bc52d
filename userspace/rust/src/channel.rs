// SPDX-License-Identifier: MIT
//! Channels, from many processes to one.

use crate::error::check;
use crate::fd::watch;
use crate::message::{Slot, Source};
use crate::raw::{millis, new_fd, Object};
use crate::sys::*;
use crate::{Message, Payload};
use std::io;
use std::os::unix::io::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::time::Duration;

/// Makes a channel with the default options, and a sender with badge 0.
pub fn channel() -> io::Result<(Sender, Receiver)> {
    let rx = Receiver::new(ChannelOptions::default())?;
    Ok((rx.sender(0)?, rx))
}

/// What a channel carries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Content {
    /// Any bytes, with their facts.
    #[default]
    Text,
    /// Only valid UTF-8: other sends fail.
    ValidText,
    /// Any bytes, with no scan and so no facts.
    Binary,
}

/// The settings of a channel. Give `max_len` and `max_held` if senders are not trusted.
///
/// It may gain fields, so start from `default()` and assign to those that should differ.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ChannelOptions {
    /// The size of the ring, or 0 for 1 MiB.
    pub capacity: usize,
    /// The longest message, or 0 for any.
    pub max_len: usize,
    /// A bound on the memory of large messages, as `BSLICE_OPTION_MAX_HELD`, or 0 to set none.
    pub max_held: u64,
    /// What it carries.
    pub content: Content,
    /// Whether to get a notice when a badge's last sender has gone: see [`Message::is_gone`].
    pub notices: bool,
}

/// The receiving end of a channel. It lends one message at a time.
#[derive(Debug)]
pub struct Receiver {
    raw: Object<bslice_receiver>,
    slot: Slot,
}

// SAFETY: the calls that take `&self` only read its descriptor.
unsafe impl Sync for Receiver {}

impl Receiver {
    /// Makes a channel, which has no sender yet.
    pub fn new(options: ChannelOptions) -> io::Result<Receiver> {
        let flags = match options.content {
            Content::Text => 0,
            Content::ValidText => BSLICE_CHANNEL_VALID_ONLY,
            Content::Binary => BSLICE_CHANNEL_BYTES,
        };
        let raw = Object::new(bslice_receiver_free, |dst| unsafe {
            bslice_receiver_new(dst, options.capacity, options.max_len, flags)
        })?;
        let settings = [
            (BSLICE_OPTION_MAX_HELD, options.max_held),
            (BSLICE_OPTION_NOTICES, options.notices.into()),
        ];
        for (option, value) in settings.into_iter().filter(|&(_, value)| value != 0) {
            check(unsafe { bslice_receiver_set(raw.ptr, option, value) })?;
        }
        Ok(Receiver { raw, slot: Slot::new() })
    }

    /// Takes over a receiving end. Messages that its last holder had received are lost.
    ///
    /// # Safety
    /// While the result lives, no other descriptor or mapping of this end may be used to read,
    /// receive or move the cursor, in any process. That would let borrowed bytes change.
    pub unsafe fn from_fd(fd: OwnedFd) -> io::Result<Receiver> {
        let raw = Object::new(bslice_receiver_free, |dst| unsafe {
            bslice_receiver_from_fd(dst, fd.as_raw_fd(), 0)
        })?;
        Ok(Receiver { raw, slot: Slot::new() })
    }

    /// Gives up the receiver for its descriptor, which another process can take over or `read`.
    /// A message that [`wait`](Self::wait) has set aside is lost.
    pub fn into_fd(mut self) -> io::Result<OwnedFd> {
        self.skip();
        // SAFETY: the receiver keeps it open.
        unsafe { BorrowedFd::borrow_raw(bslice_receiver_fd(self.raw.ptr)) }.try_clone_to_owned()
    }

    /// Makes a sending end whose messages carry `badge`.
    pub fn sender(&self, badge: u64) -> io::Result<Sender> {
        Object::new(bslice_sender_free, |dst| unsafe {
            bslice_sender_new(dst, self.raw.ptr, badge)
        })
        .map(Sender)
    }

    /// Makes a sending end to give to a process that is not trusted. It can make nothing but
    /// messages and one lane.
    pub fn send_only_fd(&self, badge: u64) -> io::Result<OwnedFd> {
        unsafe { new_fd(bslice_sender_new_fd(self.raw.ptr, badge, BSLICE_SEND_ONLY)) }
    }

    /// Makes the sends of those with `badge` fail from now on.
    pub fn cut_off(&self, badge: u64) -> io::Result<()> {
        check(unsafe { bslice_receiver_cut_off(self.raw.ptr, badge) }).map(drop)
    }

    /// Borrows the next message. The end of file, once every sender is closed, is
    /// `UnexpectedEof`.
    #[inline]
    pub fn recv(&mut self) -> io::Result<Message<'_>> {
        self.recv_timeout(Duration::MAX)
    }

    /// The same, with a limit on the wait.
    #[inline]
    pub fn recv_timeout(&mut self, timeout: Duration) -> io::Result<Message<'_>> {
        self.slot.lend(Source::Channel(self.raw.ptr), millis(timeout))
    }

    /// Sets the next message aside, so that the next `recv` cannot wait or fail. It borrows
    /// nothing, so an async function can call it in a loop.
    pub fn wait(&mut self, timeout: Duration) -> io::Result<()> {
        self.slot.fill(Source::Channel(self.raw.ptr), millis(timeout))
    }

    /// Drops the message that was set aside, or that could not be received for lack of memory
    /// or descriptors, if there is one. Otherwise that message stays first in the channel.
    pub fn skip(&mut self) {
        self.slot.discard(Source::Channel(self.raw.ptr));
    }

    /// Makes a descriptor for an event loop. Wait for it to be readable after `WouldBlock`.
    pub fn poll_fd(&self) -> io::Result<OwnedFd> {
        watch(unsafe { bslice_receiver_fd(self.raw.ptr) })
    }
}

/// A sending end of a channel, which any number of threads may use at once.
#[derive(Debug)]
pub struct Sender(Object<bslice_sender>);

// SAFETY: sending is safe from any thread, and opening a lane needs `&mut self`.
unsafe impl Sync for Sender {}

impl Sender {
    /// Makes a private copy of a sending end, which may come from a hostile process.
    pub fn from_fd(fd: impl AsFd) -> io::Result<Sender> {
        Object::new(bslice_sender_free, |dst| unsafe {
            bslice_sender_from_fd(dst, fd.as_fd().as_raw_fd())
        })
        .map(Sender)
    }

    /// Makes a copy to give away, with the same badge.
    pub fn share(&self) -> io::Result<OwnedFd> {
        unsafe { new_fd(bslice_sender_share(self.0.ptr, 0)) }
    }

    /// Sends messages of up to 16 KiB with no system call from now on, through a lane of
    /// `capacity` bytes, or 0 for 256 KiB.
    pub fn open_lane(&mut self, capacity: usize) -> io::Result<()> {
        check(unsafe { bslice_sender_open_lane(self.0.ptr, capacity) }).map(drop)
    }

    /// Sends one message with tag 0, and waits for room. All of it arrives, or none.
    #[inline]
    pub fn send(&self, bytes: impl Payload) -> io::Result<()> {
        self.send_timeout(bytes, 0, Duration::MAX)
    }

    /// The same, with a tag.
    #[inline]
    pub fn send_tagged(&self, bytes: impl Payload, tag: u64) -> io::Result<()> {
        self.send_timeout(bytes, tag, Duration::MAX)
    }

    /// The same, with a tag and a limit on the wait.
    #[inline]
    pub fn send_timeout(&self, bytes: impl Payload, tag: u64, timeout: Duration) -> io::Result<()> {
        check(unsafe { bslice_sender_send(self.0.ptr, bytes.span(), tag, millis(timeout)) })
            .map(drop)
    }
}

/// It is writable when there is room for the last message that was refused.
impl AsFd for Sender {
    fn as_fd(&self) -> BorrowedFd<'_> {
        // SAFETY: the sender keeps it open.
        unsafe { BorrowedFd::borrow_raw(bslice_sender_fd(self.0.ptr)) }
    }
}
