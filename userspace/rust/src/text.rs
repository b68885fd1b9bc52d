// SPDX-License-Identifier: MIT
//! Strings, and their facts.

use crate::error::{check, not_utf8};
use crate::raw::{new_fd, Buf};
use crate::sys::*;
use crate::Payload;
use std::ops::{Bound, Deref, RangeBounds};
use std::os::unix::io::{AsFd, BorrowedFd, OwnedFd};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{fmt, io, ptr, str};

/// The narrowest repertoire that holds a text's largest rune.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// Up to U+007F.
    Ascii,
    /// Up to U+00FF.
    Latin1,
    /// Up to U+FFFF. A bad byte counts as U+FFFD.
    Ucs2,
    /// Up to U+10FFFF.
    Ucs4,
}

/// What a scan found out about a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Facts {
    /// The number of `char`s. Each byte outside a well-formed sequence counts as one.
    pub runes: u64,
    /// The offset of the first such byte, or `None` for valid UTF-8.
    pub first_invalid: Option<u64>,
    /// How wide its runes are.
    pub kind: Kind,
}

impl Facts {
    pub(crate) fn new(raw: &bslice_facts) -> Facts {
        let kind = match raw.kind {
            BSLICE_KIND_ASCII => Kind::Ascii,
            BSLICE_KIND_LATIN1 => Kind::Latin1,
            BSLICE_KIND_UCS2 => Kind::Ucs2,
            _ => Kind::Ucs4,
        };
        Facts {
            runes: raw.runes,
            first_invalid: (raw.valid == 0).then_some(raw.first_invalid),
            kind,
        }
    }
}

/// A bslice string: bytes that no process can change, meant as UTF-8 but not always valid.
///
/// It takes a descriptor and a mapping. To `Read` it, wrap it in an `io::Cursor`.
pub struct Text {
    /// Always a mapped string. The library never writes to a string's struct.
    buf: Buf,
    known_valid: AtomicBool,
}

impl Text {
    /// `buf` must be a string.
    pub(crate) fn map(mut buf: Buf) -> io::Result<Text> {
        assert_eq!(buf.0.type_, BSLICE_TYPE_STRING);
        check(unsafe { bslice_buf_map(&mut buf.0) })?;
        Ok(Text { buf, known_valid: AtomicBool::new(false) })
    }

    /// Copies bytes into a new string.
    pub fn new(bytes: impl Payload) -> io::Result<Text> {
        Text::map(Buf::new(|dst| unsafe { bslice_string_from(dst, bytes.span()) })?)
    }

    /// Accepts a string of at most `max_len` bytes from a process that may be hostile.
    pub fn from_fd(fd: impl AsFd, max_len: usize) -> io::Result<Text> {
        Text::map(Buf::from_fd(fd.as_fd(), BSLICE_TYPE_STRING, max_len)?)
    }

    /// Makes a descriptor to give away, which reaches these bytes and no others.
    pub fn share(&self) -> io::Result<OwnedFd> {
        unsafe { new_fd(bslice_buf_share(self.as_raw(), 0, 0)) }
    }

    /// Makes a string of a range of bytes, on the same storage. `..` clones the handle.
    pub fn window(&self, range: impl RangeBounds<usize>) -> io::Result<Text> {
        let lo = match range.start_bound() {
            Bound::Included(&lo) => lo,
            Bound::Excluded(&lo) => lo.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let hi = match range.end_bound() {
            Bound::Included(&hi) => hi.saturating_add(1),
            Bound::Excluded(&hi) => hi,
            Bound::Unbounded => self.len(),
        };
        Text::map(Buf::new(|dst| unsafe { bslice_buf_window(dst, self.as_raw(), lo, hi, 0) })?)
    }

    /// Asks the kernel, which scans a string at most once for all of its holders.
    pub fn facts(&self) -> io::Result<Facts> {
        let mut raw = bslice_facts::default();
        check(unsafe { bslice_span_facts(self.buf.span(), &mut raw) })?;
        Ok(Facts::new(&raw))
    }

    /// Borrows the bytes as a `str`, if the facts say that they are one.
    pub fn as_str(&self) -> io::Result<&str> {
        if !self.known_valid.load(Relaxed) {
            if let Some(offset) = self.facts()?.first_invalid {
                return Err(not_utf8(offset));
            }
            self.known_valid.store(true, Relaxed);
        }
        // SAFETY: the kernel has checked the bytes, which cannot change.
        Ok(unsafe { str::from_utf8_unchecked(self) })
    }

    pub(crate) fn as_raw(&self) -> *mut bslice_buf {
        ptr::addr_of!(self.buf.0) as *mut bslice_buf
    }
}

impl Deref for Text {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        // SAFETY: the mapping lasts as long as the buffer, and nobody can write a string.
        unsafe { &*self.buf.mapped() }
    }
}

impl AsRef<[u8]> for Text {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

/// It may be able to map the rest of the first and last page, which [`Text::share`] cannot.
impl AsFd for Text {
    fn as_fd(&self) -> BorrowedFd<'_> {
        // SAFETY: the buffer keeps it open.
        unsafe { BorrowedFd::borrow_raw(self.buf.span().fd) }
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Text").field("len", &self.len()).finish_non_exhaustive()
    }
}
