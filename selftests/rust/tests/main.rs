// SPDX-License-Identifier: GPL-2.0-only
//! The crate's tests. They need the module, and one thread to run them in turn.

mod channel;
mod conn;
mod slice;
mod text;

use bslice::*;
use std::io::{ErrorKind, Result};
use std::os::unix::io::{AsFd, AsRawFd};
use std::time::Duration;
use std::{fmt, fs};

const NOW: Duration = Duration::ZERO;

/// The default options, as `change` leaves them.
fn with<T: Default>(change: impl FnOnce(&mut T)) -> T {
    let mut options = T::default();
    change(&mut options);
    options
}
const MIB: usize = 1 << 20;

#[track_caller]
fn kind_of<T: fmt::Debug>(result: Result<T>) -> ErrorKind {
    result.unwrap_err().kind()
}

/// The identity of the array that the middle of `bytes` is mapped from.
fn array_of(bytes: &[u8]) -> u64 {
    let address = bytes[bytes.len() / 2..].as_ptr() as usize;
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let hex = |digits| usize::from_str_radix(digits, 16).unwrap();
    let found = maps.lines().find(|line| {
        let (start, end) = line.split(' ').next().unwrap().split_once('-').unwrap();
        (hex(start)..hex(end)).contains(&address)
    });
    assert!(found.unwrap().contains("bslice:"));
    found.unwrap().split(' ').nth(4).unwrap().parse().unwrap()
}

fn is_readable(fd: impl AsFd) -> bool {
    #[repr(C)]
    struct PollFd(i32, i16, i16);
    extern "C" {
        fn poll(fds: *mut PollFd, count: usize, ms: i32) -> i32;
    }
    unsafe { poll(&mut PollFd(fd.as_fd().as_raw_fd(), 1, 0), 1, 0) == 1 }
}

/// What Rust itself says of valid text.
fn facts_of(text: &str) -> Facts {
    let kind = match text.chars().max().map_or(0, u32::from) {
        0..=0x7f => Kind::Ascii,
        0x80..=0xff => Kind::Latin1,
        0x100..=0xffff => Kind::Ucs2,
        _ => Kind::Ucs4,
    };
    Facts { runes: text.chars().count() as u64, first_invalid: None, kind }
}

const VALID: [&str; 6] = ["", "a\0b", "café", "héllo, 世界", "🙂", "\u{d7ff}\u{e000}\u{10ffff}"];

/// A `str` must never hold these: cut short, overlong, a surrogate, and past U+10FFFF.
const INVALID: [&[u8]; 5] =
    [b"a\xff", b"ab\xe2\x80", b"\xc0\x80", b"abc\xed\xa0\x80", b"\xf4\x90\x80\x80"];

fn first_invalid(bytes: &[u8]) -> Option<u64> {
    std::str::from_utf8(bytes).err().map(|err| err.valid_up_to() as u64)
}

#[test]
fn every_type_crosses_threads() {
    fn both<T: Send + Sync>() {}
    both::<(Text, Slice, SharedSlice, Recycler, Message)>();
    both::<(Sender, Receiver, Listener, ConnSender, ConnReceiver)>();
}

#[test]
fn an_error_keeps_its_own_cause() -> Result<()> {
    let (tx, mut rx) = channel()?;
    let first = rx.recv_timeout(NOW).unwrap_err();
    let full = Recycler::new(MIB)?;
    let _held = full.get(MIB)?;
    let second = full.get_timeout(MIB, NOW).unwrap_err();
    drop(tx);

    assert_eq!((errno(&first), errno(&second)), (Some(11), Some(11)));
    assert!(second.to_string().starts_with("the recycler is at its bound"));
    let printed = std::thread::spawn(move || first.to_string()).join().unwrap();
    assert_eq!(printed, "no message has arrived");
    assert_eq!(errno(&fs::File::open("/none").unwrap_err()), Some(2));
    Ok(())
}
