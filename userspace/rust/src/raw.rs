// SPDX-License-Identifier: MIT
//! Owners and conversions for the library's types. They keep each pointer live, which is
//! all that an `unsafe` call relies on unless its comment says more.

use crate::error::check;
use crate::sys::*;
use std::os::unix::io::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::time::Duration;
use std::{fmt, io, mem, ptr};

/// A buffer that is closed when dropped.
pub struct Buf(pub bslice_buf);

// SAFETY: a buffer belongs to no thread, and threads may share one that none of them changes.
unsafe impl Send for Buf {}
unsafe impl Sync for Buf {}

impl Buf {
    /// Gives a nil buffer to a call that assigns to it.
    pub fn new(assign: impl FnOnce(*mut bslice_buf) -> i32) -> io::Result<Buf> {
        // SAFETY: all zeroes is nil.
        let mut buf = Buf(unsafe { mem::zeroed() });
        check(assign(&mut buf.0))?;
        Ok(buf)
    }

    pub fn from_fd(fd: BorrowedFd<'_>, kind: u32, max_len: usize) -> io::Result<Buf> {
        Buf::new(|dst| unsafe { bslice_buf_from_fd(dst, fd.as_raw_fd(), kind, max_len) })
    }

    pub fn span(&self) -> bslice_span {
        unsafe { bslice_span_buf(&self.0) }
    }

    pub fn share(&mut self, rights: u32, flags: u32) -> io::Result<OwnedFd> {
        unsafe { new_fd(bslice_buf_share(&mut self.0, rights, flags)) }
    }

    /// The pointer is NULL only after a slice failed to grow for lack of address space.
    #[inline]
    pub fn mapped(&self) -> *mut [u8] {
        assert!(!self.0.ptr.is_null(), "the slice lost its mapping: call reserve again");
        ptr::slice_from_raw_parts_mut(self.0.ptr, self.0.len)
    }
}

impl Drop for Buf {
    fn drop(&mut self) {
        unsafe { bslice_buf_close(&mut self.0) }
    }
}

/// An opaque object that is freed when dropped. Its owner says whether it is `Sync`.
pub struct Object<T> {
    pub ptr: *mut T,
    free: unsafe extern "C" fn(*mut T),
}

// SAFETY: none of the library's objects belongs to a thread.
unsafe impl<T> Send for Object<T> {}

impl<T> Object<T> {
    pub fn new(
        free: unsafe extern "C" fn(*mut T),
        make: impl FnOnce(*mut *mut T) -> i32,
    ) -> io::Result<Self> {
        let mut ptr = ptr::null_mut();
        check(make(&mut ptr))?;
        Ok(Object { ptr, free })
    }
}

impl<T> Drop for Object<T> {
    fn drop(&mut self) {
        unsafe { (self.free)(self.ptr) }
    }
}

impl<T> fmt::Debug for Object<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.ptr.fmt(f)
    }
}

/// # Safety
/// `result` must be an error, or a descriptor that nothing else owns.
pub unsafe fn new_fd(result: i32) -> io::Result<OwnedFd> {
    check(result).map(|fd| unsafe { OwnedFd::from_raw_fd(fd) })
}

#[inline]
pub fn memory_span(bytes: &[u8]) -> bslice_span {
    let (offset, len) = (bytes.as_ptr() as usize as u64, bytes.len() as u64);
    bslice_span { type_: BSLICE_SPAN_MEMORY, fd: 0, offset, len }
}

#[inline]
pub fn millis(timeout: Duration) -> i32 {
    let rounded = timeout.as_millis() + u128::from(timeout.subsec_nanos() % 1_000_000 != 0);
    rounded.try_into().unwrap_or(BSLICE_FOREVER)
}
