// SPDX-License-Identifier: MIT
//! What is sent and received, on channels and connections alike.

use crate::error::{check_input, not_utf8};
use crate::raw::{memory_span, Buf};
use crate::sys::*;
use crate::{Facts, Slice, Text};
use std::ops::Deref;
use std::{fmt, io, mem, slice, str};

/// A receiver's one message. Keeping it there makes a [`Message`] cheap to move.
pub struct Slot {
    raw: bslice_message,
    /// It is received, and has not been lent yet.
    waiting: bool,
}

// SAFETY: any thread may read or release a message.
unsafe impl Send for Slot {}
unsafe impl Sync for Slot {}

impl Slot {
    pub fn new() -> Slot {
        // SAFETY: all zeroes is a message that is released already.
        Slot { raw: unsafe { mem::zeroed() }, waiting: false }
    }

    /// Makes sure that a message is waiting.
    #[inline]
    pub fn fill(&mut self, source: Source, ms: i32) -> io::Result<()> {
        if !self.waiting {
            check_input(match source {
                Source::Channel(rx) => unsafe { bslice_receiver_recv(rx, &mut self.raw, ms) },
                Source::Conn(conn) => unsafe { bslice_conn_recv(conn, &mut self.raw, ms) },
            })?;
            self.waiting = true;
        }
        Ok(())
    }

    /// The slot's owner must keep `source` alive, and be its only receiver.
    #[inline]
    pub fn lend(&mut self, source: Source, ms: i32) -> io::Result<Message<'_>> {
        self.fill(source, ms)?;
        self.waiting = false;
        Ok(Message { slot: self, source })
    }

    /// Releasing twice does nothing.
    #[inline]
    pub fn release(&mut self, source: Source) {
        match source {
            Source::Channel(rx) => unsafe { bslice_receiver_release(rx, &self.raw) },
            Source::Conn(conn) => unsafe { bslice_conn_release(conn, &mut self.raw) },
        }
    }

    /// The same, for a message that was not lent.
    pub fn discard(&mut self, source: Source) {
        self.waiting = false;
        self.release(source);
    }
}

impl fmt::Debug for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Slot").field("waiting", &self.waiting).finish_non_exhaustive()
    }
}

#[derive(Clone, Copy)]
pub enum Source {
    Channel(*mut bslice_receiver),
    Conn(*mut bslice_conn),
}

/// Bytes that are borrowed from a receiver, and that no sender can change. Dropping the
/// message releases them.
///
/// A channel releases a forgotten message with the next one. A connection never does, and its
/// peer may come to wait for that room for ever.
pub struct Message<'a> {
    slot: &'a mut Slot,
    source: Source,
}

// SAFETY: it has its receiver to itself, and any thread may keep or name a held message.
unsafe impl Send for Message<'_> {}
unsafe impl Sync for Message<'_> {}

impl Message<'_> {
    /// Borrows the bytes as a `str`. It scans them only if the receiver asked for no facts.
    #[inline]
    pub fn as_str(&self) -> io::Result<&str> {
        if self.slot.raw.facts.valid != 0 {
            // SAFETY: they were checked after they left the sender's reach.
            return Ok(unsafe { str::from_utf8_unchecked(self) });
        }
        match self.slot.raw.facts.runes {
            0 => str::from_utf8(self).map_err(|err| not_utf8(err.valid_up_to() as u64)),
            _ => Err(not_utf8(self.slot.raw.facts.first_invalid)),
        }
    }

    /// Its facts, unless it is a notice or the receiver asked for none.
    pub fn facts(&self) -> Option<Facts> {
        let raw = &self.slot.raw.facts;
        (raw.valid != 0 || raw.runes != 0).then(|| Facts::new(raw))
    }

    /// Whatever the sender chose.
    pub fn tag(&self) -> u64 {
        self.slot.raw.tag
    }

    /// The badge of the sending end, which a sender cannot forge. On a connection it is 0.
    pub fn badge(&self) -> u64 {
        self.slot.raw.badge
    }

    /// Whether this is no message, but the notice that the last sender with its badge has gone.
    pub fn is_gone(&self) -> bool {
        self.slot.raw.flags & BSLICE_RECORD_GONE != 0
    }

    /// Makes a string that outlasts the message. One that came by reference is not copied.
    pub fn keep(&self) -> io::Result<Text> {
        Text::map(Buf::new(|dst| match self.source {
            Source::Channel(rx) => unsafe { bslice_receiver_keep(rx, &self.slot.raw, dst) },
            Source::Conn(conn) => unsafe { bslice_conn_keep(conn, &self.slot.raw, dst) },
        })?)
    }
}

impl Deref for Message<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        // SAFETY: no receiver here has BSLICE_RECEIVE_SLICES. So the pointer is not NULL, and
        // the bytes hold still until the release.
        unsafe { slice::from_raw_parts(self.slot.raw.ptr, self.slot.raw.len) }
    }
}

impl AsRef<[u8]> for Message<'_> {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Drop for Message<'_> {
    #[inline]
    fn drop(&mut self) {
        self.slot.release(self.source);
    }
}

impl fmt::Debug for Message<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let raw = &self.slot.raw;
        f.debug_struct("Message")
            .field("len", &raw.len)
            .field("tag", &raw.tag)
            .finish_non_exhaustive()
    }
}

/// What can be sent: `str`, `[u8]`, their owners, a [`Slice`], a [`Text`] or a [`Message`].
///
/// A `Text` of 256 KiB or more goes by reference, as does a message that came through a
/// [`Receiver`](crate::Receiver) in that way. The rest is copied.
pub trait Payload: Sealed {}

impl<T: Sealed + ?Sized> Payload for T {}

/// Other crates cannot name this, and so cannot make a span of memory that they do not own.
pub trait Sealed {
    fn span(&self) -> bslice_span;
}

macro_rules! copied {
    ($($bytes:ty),*) => {$(
        impl Sealed for $bytes {
            #[inline]
            fn span(&self) -> bslice_span {
                memory_span(self.as_ref())
            }
        }
    )*};
}

copied!(str, String, [u8], Vec<u8>, Slice);

impl<const N: usize> Sealed for [u8; N] {
    fn span(&self) -> bslice_span {
        memory_span(self)
    }
}

impl<T: Sealed + ?Sized> Sealed for &T {
    #[inline]
    fn span(&self) -> bslice_span {
        (**self).span()
    }
}

/// The most that a lane takes, and it takes only memory.
const LANE_LEN_MAX: usize = 16 * 1024;

impl Sealed for Text {
    fn span(&self) -> bslice_span {
        match self.len() {
            0..=LANE_LEN_MAX => memory_span(self),
            _ => unsafe { bslice_span_buf(self.as_raw()) },
        }
    }
}

impl Sealed for Message<'_> {
    fn span(&self) -> bslice_span {
        match self.source {
            Source::Channel(rx) => unsafe { bslice_receiver_span(rx, &self.slot.raw) },
            Source::Conn(_) => memory_span(self),
        }
    }
}
