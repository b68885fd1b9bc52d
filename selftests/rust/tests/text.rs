// SPDX-License-Identifier: GPL-2.0-only

use crate::*;
use std::io::{Cursor, Read, Write};
use std::os::unix::net::UnixStream;

#[test]
fn facts_agree_with_rust() -> Result<()> {
    for valid in VALID {
        let text = Text::new(valid)?;
        assert_eq!((text.as_str()?, text.facts()?), (valid, facts_of(valid)));
    }
    for invalid in INVALID {
        let text = Text::new(invalid)?;
        assert_eq!((&text[..], text.facts()?.first_invalid), (invalid, first_invalid(invalid)));
        for _ in 0..2 {
            assert_eq!(kind_of(text.as_str()), ErrorKind::InvalidData);
        }
    }
    Ok(())
}

#[test]
fn a_window_shares_storage_and_has_its_own_facts() -> Result<()> {
    let whole = "世界é".repeat(8000);
    let text = Text::new(&whole)?;
    text.as_str()?;
    let window = text.window(3..=40002)?;
    assert_eq!(array_of(&window), array_of(&text));
    assert_eq!(kind_of(text.window(1..)?.as_str()), ErrorKind::InvalidData);
    assert_eq!(text.window(..)?.as_str()?, whole);
    assert_eq!(text.window(8..8)?.as_str()?, "");
    for (lo, hi) in [(2, 1), (0, whole.len() + 1), (0, usize::MAX)] {
        assert_eq!(kind_of(text.window(lo..hi)), ErrorKind::InvalidInput);
    }
    assert_eq!(kind_of(text.window(..=usize::MAX)), ErrorKind::InvalidInput);
    drop(text);
    assert_eq!((window.as_str()?, window.facts()?), (&whole[3..40003], facts_of(&whole[3..40003])));
    Ok(())
}

#[test]
fn it_passes_over_a_socket() -> Result<()> {
    let (ours, theirs) = UnixStream::pair()?;
    send_fd(&ours, Text::new("héllo")?.share()?)?;
    drop(ours);
    let fd = recv_fd(&theirs)?;
    assert_eq!(kind_of(Text::from_fd(&fd, 5)), ErrorKind::InvalidData);
    let mut read = String::new();
    Cursor::new(Text::from_fd(&fd, 6)?).read_to_string(&mut read)?;
    assert_eq!(read, "héllo");
    assert_eq!(kind_of(recv_fd(&theirs)), ErrorKind::UnexpectedEof);
    Ok(())
}

#[test]
fn nothing_that_can_change_passes_for_one() -> Result<()> {
    let slice = Slice::with_capacity(4096)?.into_shared()?;
    assert_eq!(kind_of(Text::from_fd(slice.share(false)?, MIB)), ErrorKind::InvalidInput);
    assert_eq!(kind_of(Text::from_fd(fs::File::open("/dev/null")?, MIB)), ErrorKind::InvalidInput);
    Ok(())
}

#[test]
fn its_descriptor_cannot_change_it() -> Result<()> {
    let mut slice = Slice::with_capacity(8192)?;
    slice.resize(8192, b'a')?;
    let text = slice.freeze()?;
    let mut file = fs::File::from(text.as_fd().try_clone_to_owned()?);
    assert!(file.write(b"\xff").is_err() && file.set_len(0).is_err());
    assert_eq!(text.as_str()?, "a".repeat(8192));
    Ok(())
}
