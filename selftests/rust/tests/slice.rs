// SPDX-License-Identifier: GPL-2.0-only

use crate::*;
use std::io::{Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::Command;

fn filled(mut slice: Slice, len: usize, value: u8) -> Result<Slice> {
    slice.resize(len, value)?;
    Ok(slice)
}

#[test]
fn it_grows_as_a_vec_does() -> Result<()> {
    let (mut slice, mut model) = (Slice::with_capacity(0)?, Vec::new());
    assert_eq!(slice.write(b"")?, 0);
    assert!(slice.is_empty());
    for i in 0..3000 {
        write!(slice, "{i}é")?;
        write!(model, "{i}é")?;
    }
    for len in [100, 9000, 70000] {
        slice.resize(len, b'.')?;
        model.resize(len, b'.');
    }
    slice[0] = b'!';
    model[0] = b'!';
    assert!(slice.reserve(usize::MAX).is_err() && slice.resize(usize::MAX, 0).is_err());
    assert!(slice[..] == model && slice.capacity() >= 70000);
    Ok(())
}

#[test]
fn freezing_copies_nothing_even_after_a_command() -> Result<()> {
    let slice = filled(Slice::with_capacity(MIB)?, 50000, b'a')?;
    let array = array_of(&slice);
    // With a hook, std uses fork and not posix_spawn.
    assert!(unsafe { Command::new("true").pre_exec(|| Ok(())) }.status()?.success());
    let text = slice.freeze()?;
    assert_eq!((array_of(&text), text.as_str()?), (array, &*"a".repeat(50000)));
    assert_eq!(Slice::with_capacity(0)?.freeze()?.as_str()?, "");
    Ok(())
}

#[test]
fn a_shared_slice_is_frozen_in_place_only_if_alone() -> Result<()> {
    let slice = filled(Slice::with_capacity(8192)?, 8192, b'a')?;
    let array = array_of(&slice);
    let mut ours = slice.into_shared()?;
    let mut writer = SharedSlice::from_fd(ours.share(true)?, 8192)?;
    let mut reader = SharedSlice::from_fd(ours.share(false)?, 8192)?;
    assert!(reader.write(b"x").is_err());
    assert_eq!(kind_of(reader.share(true)), ErrorKind::PermissionDenied);
    assert_eq!(kind_of(SharedSlice::from_fd(&ours, 8191)), ErrorKind::InvalidData);

    ours.write_all(b"b")?;
    let copies = [ours.freeze()?, SharedSlice::from_fd(&reader, 8192)?.freeze()?];
    writer.write_all(b"cc")?;
    for copy in copies {
        assert_eq!(&copy[..3], b"baa");
    }
    let mut start = [0; 3];
    reader.read_exact(&mut start)?;
    assert_eq!((&start, reader.stream_position()?), (b"cca", 3));
    assert_eq!(array_of(&writer.freeze()?), array);
    Ok(())
}

#[test]
fn memory_is_reused_only_after_its_last_reader() -> Result<()> {
    let recycler = Recycler::new(MIB)?;
    let watch = recycler.poll_fd()?;
    let text = filled(recycler.get(MIB)?, MIB, b'a')?.freeze()?;
    let window = text.window(5000..50000)?;
    drop(text);
    assert_eq!(kind_of(recycler.get_timeout(MIB, NOW)), ErrorKind::WouldBlock);
    assert_eq!(kind_of(recycler.get_timeout(MIB, Duration::from_nanos(1))), ErrorKind::TimedOut);
    assert!(!is_readable(&watch));
    drop(window);
    assert!(is_readable(&watch));

    let again = recycler.get_timeout(MIB, NOW)?;
    drop(recycler);
    assert!(again.is_empty());
    assert_eq!(filled(again, 3, b'b')?.freeze()?.as_str()?, "bbb");
    Ok(())
}

#[test]
fn a_recycled_slice_that_was_shared_is_not_lent_again() -> Result<()> {
    let recycler = Recycler::new(4096)?;
    let mut shared = filled(recycler.get(1)?, 4, b'a')?.into_shared()?;
    let next = filled(recycler.get_timeout(1, NOW)?, 4, b'b')?;
    shared.write_all(b"cccc")?;
    assert_eq!(&next[..], b"bbbb");
    Ok(())
}
