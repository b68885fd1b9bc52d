// SPDX-License-Identifier: MIT
//! Mutable memory: held alone, shared, or lent by a recycler.

use crate::error::check;
use crate::fd::watch;
use crate::raw::{memory_span, millis, Buf, Object};
use crate::sys::*;
use crate::Text;
use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::{Deref, DerefMut};
use std::os::unix::io::{AsFd, BorrowedFd, OwnedFd};
use std::time::Duration;

/// Growable bytes, like a `Vec<u8>`, that become a [`Text`] with no copy. `Write` appends.
///
/// Its descriptor is never given out, so nothing else can reach its memory.
pub struct Slice(Buf);

impl Slice {
    /// Makes an empty slice with room for `capacity` bytes.
    pub fn with_capacity(capacity: usize) -> io::Result<Slice> {
        Buf::new(|dst| unsafe { bslice_buf_make(dst, 0, capacity) }).map(Slice)
    }

    /// The length that it can reach without growing.
    pub fn capacity(&self) -> usize {
        self.0 .0.cap
    }

    /// Makes room for `room` more bytes.
    ///
    /// If growth fails for lack of address space, the slice may be left unmapped. Borrowing its
    /// bytes then panics, until a call of this succeeds.
    pub fn reserve(&mut self, room: usize) -> io::Result<()> {
        check(unsafe { bslice_buf_reserve(self.as_raw(), room) }).map(drop)
    }

    /// Sets the length, and fills what that adds with `value`. Shortening keeps the memory.
    pub fn resize(&mut self, len: usize, value: u8) -> io::Result<()> {
        let old = len.min(self.0 .0.len);
        self.reserve(len - old)?;
        check(unsafe { bslice_buf_set_len(self.as_raw(), len) })?;
        self[old..].fill(value);
        Ok(())
    }

    /// Turns it into a string, with no copy or scan.
    ///
    /// It is copied if a child that has yet to exec holds its memory, or if it came from a
    /// recycler and is less than a sixteenth full.
    pub fn freeze(self) -> io::Result<Text> {
        freeze(self.0)
    }

    /// Gives up references to it, so that other processes can hold it too.
    pub fn into_shared(mut self) -> io::Result<SharedSlice> {
        Ok(SharedSlice(self.0.share(BSLICE_RIGHTS_ALL, BSLICE_SHARE_KEEP_CAP)?.into()))
    }

    fn as_raw(&mut self) -> *mut bslice_buf {
        &mut self.0 .0
    }
}

/// The kernel freezes in place only if nothing else can write the memory.
fn freeze(mut slice: Buf) -> io::Result<Text> {
    Text::map(Buf::new(|dst| match slice.0.rights & BSLICE_RIGHT_WRITE {
        0 => unsafe { bslice_string_from(dst, slice.span()) },
        _ => unsafe { bslice_string_freeze(dst, &mut slice.0, BSLICE_FREEZE_OR_COPY) },
    })?)
}

impl Deref for Slice {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        // SAFETY: this is the memory's only holder, and growing needs `&mut self`.
        unsafe { &*self.0.mapped() }
    }
}

impl DerefMut for Slice {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: the same, and the mapping is writable, since freezing uses the slice up.
        unsafe { &mut *self.0.mapped() }
    }
}

impl AsRef<[u8]> for Slice {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Write for Slice {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        check(unsafe { bslice_buf_append_span(self.as_raw(), memory_span(bytes)) })?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl fmt::Debug for Slice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Slice").field("len", &self.0 .0.len).field("cap", &self.capacity()).finish()
    }
}

/// A slice that others may be writing. It gives no reference: it is read and written as a
/// file is, from position 0, or frozen.
#[derive(Debug)]
pub struct SharedSlice(File);

impl SharedSlice {
    /// Accepts a slice of at most `max_len` bytes from a process that may be hostile.
    pub fn from_fd(fd: impl AsFd, max_len: usize) -> io::Result<SharedSlice> {
        let mut buf = Buf::from_fd(fd.as_fd(), BSLICE_TYPE_SLICE, max_len)?;
        Ok(SharedSlice(buf.share(buf.0.rights, BSLICE_SHARE_KEEP_CAP)?.into()))
    }

    /// Makes a descriptor to give away, which reaches the present length and cannot grow.
    pub fn share(&self, writable: bool) -> io::Result<OwnedFd> {
        self.handle()?.share(if writable { BSLICE_RIGHT_WRITE } else { 0 }, 0)
    }

    /// Turns it into a string: in place if this is its only writer, and else by a copy.
    pub fn freeze(self) -> io::Result<Text> {
        let handle = self.handle()?;
        // The file would count as another writer.
        drop(self);
        freeze(handle)
    }

    fn handle(&self) -> io::Result<Buf> {
        Buf::from_fd(self.as_fd(), BSLICE_TYPE_SLICE, usize::MAX)
    }
}

impl Read for SharedSlice {
    fn read(&mut self, to: &mut [u8]) -> io::Result<usize> {
        self.0.read(to)
    }
}

impl Write for SharedSlice {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for SharedSlice {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

impl AsFd for SharedSlice {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// A pool whose slices come back once they, and every string made of them, are let go.
#[derive(Debug)]
pub struct Recycler(Object<bslice_recycler>);

// SAFETY: it has a lock of its own.
unsafe impl Sync for Recycler {}

impl Recycler {
    /// Makes one whose slices, idle or held, add up to at most `max_bytes`.
    pub fn new(max_bytes: usize) -> io::Result<Recycler> {
        Object::new(bslice_recycler_free, |dst| unsafe { bslice_recycler_new(dst, max_bytes) })
            .map(Recycler)
    }

    /// Takes an empty slice, which may outlast the recycler. At the bound, it waits for one.
    pub fn get(&self, capacity: usize) -> io::Result<Slice> {
        self.get_timeout(capacity, Duration::MAX)
    }

    /// The same, with a limit on the wait.
    pub fn get_timeout(&self, capacity: usize, timeout: Duration) -> io::Result<Slice> {
        Buf::new(|dst| unsafe { bslice_recycler_get(self.0.ptr, dst, capacity, millis(timeout)) })
            .map(Slice)
    }

    /// Makes a descriptor that is readable when a refused `get` is worth trying again.
    pub fn poll_fd(&self) -> io::Result<OwnedFd> {
        // The library follows the pointers in its own epoll set, so nobody may add to that.
        watch(check(unsafe { bslice_recycler_fd(self.0.ptr) })?)
    }
}
