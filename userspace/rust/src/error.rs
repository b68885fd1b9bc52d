// SPDX-License-Identifier: MIT
//! The library's results as `io::Result`.

use crate::sys::*;
use std::ffi::CStr;
use std::io::{self, ErrorKind};
use std::{error, fmt};

#[derive(Debug)]
struct Failure {
    errno: i32,
    cause: Option<&'static CStr>,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.cause {
            Some(cause) => f.write_str(&cause.to_string_lossy()),
            None => io::Error::from_raw_os_error(self.errno).fmt(f),
        }
    }
}

impl error::Error for Failure {}

/// The errno behind an error. `raw_os_error` lacks it when the error carries a cause.
pub fn errno(err: &io::Error) -> Option<i32> {
    err.raw_os_error().or_else(|| Some(err.get_ref()?.downcast_ref::<Failure>()?.errno))
}

/// The cause belongs to this thread's last call, so no other may come in between.
#[cold]
fn failure(result: i32, broken_pipe: ErrorKind) -> io::Error {
    // SAFETY: a cause is NULL, or constant for the life of the process.
    let cause = unsafe {
        let text = bslice_take_cause(result);
        (!text.is_null()).then(|| CStr::from_ptr(text))
    };
    let plain = io::Error::from_raw_os_error(-result);
    let kind = match -result {
        EPIPE => broken_pipe,
        EILSEQ | EMSGSIZE | EPROTO | EBADMSG => ErrorKind::InvalidData,
        ERANGE | EBADFD | EPROTOTYPE => ErrorKind::InvalidInput,
        ENOTTY | EOPNOTSUPP => ErrorKind::Unsupported,
        ENODEV => ErrorKind::NotFound,
        _ => plain.kind(),
    };
    if cause.is_none() && kind == plain.kind() {
        return plain;
    }
    io::Error::new(kind, Failure { errno: -result, cause })
}

#[inline]
fn result_of(result: i32, broken_pipe: ErrorKind) -> io::Result<i32> {
    match result {
        0.. => Ok(result),
        _ => Err(failure(result, broken_pipe)),
    }
}

#[inline]
pub fn check(result: i32) -> io::Result<i32> {
    result_of(result, ErrorKind::BrokenPipe)
}

/// For a call that receives, where EPIPE is the end of file.
#[inline]
pub fn check_input(result: i32) -> io::Result<i32> {
    result_of(result, ErrorKind::UnexpectedEof)
}

#[cold]
pub fn not_utf8(offset: u64) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, format!("the text is not valid UTF-8 at byte {offset}"))
}
