// SPDX-License-Identifier: GPL-2.0-only

use crate::*;
use std::io::{Read, Write};
use std::{iter, mem, thread};

fn small(content: Content) -> Result<(Sender, Receiver)> {
    let rx =
        Receiver::new(with(|o: &mut ChannelOptions| (o.capacity, o.content) = (4096, content)))?;
    Ok((rx.sender(7)?, rx))
}

/// Sends until there is no room, and returns how many went.
fn fill(tx: &Sender) -> usize {
    let mut sent = 0;
    while tx.send_timeout([b'x'; 64], 0, NOW).is_ok() {
        sent += 1;
    }
    assert_eq!(kind_of(tx.send_timeout([b'x'; 64], 0, NOW)), ErrorKind::WouldBlock);
    sent
}

#[test]
fn messages_bring_their_facts() -> Result<()> {
    for content in [Content::Text, Content::Binary] {
        let (tx, mut rx) = small(content)?;
        let scanned = content == Content::Text;
        for (valid, tag) in VALID.into_iter().zip(u64::MAX - 9..) {
            tx.send_tagged(valid, tag)?;
            let message = rx.recv()?;
            assert_eq!((message.as_str()?, message.tag(), message.badge()), (valid, tag, 7));
            assert_eq!(message.facts(), scanned.then(|| facts_of(valid)));
        }
        for invalid in INVALID {
            tx.send(invalid)?;
            let message = rx.recv()?;
            let err = message.as_str().unwrap_err();
            assert_eq!((&message[..], err.kind()), (invalid, ErrorKind::InvalidData));
            assert!(err
                .to_string()
                .ends_with(&format!("byte {}", first_invalid(invalid).unwrap())));
        }
    }
    Ok(())
}

#[test]
fn errors_have_their_kinds() -> Result<()> {
    let options = with(|o: &mut ChannelOptions| (o.max_len, o.content) = (4, Content::ValidText));
    let mut rx = Receiver::new(options)?;
    let (tx, cut) = (rx.sender(1)?, Sender::from_fd(rx.send_only_fd(2)?)?);
    assert_eq!(kind_of(tx.send(b"\xff")), ErrorKind::InvalidData);
    assert_eq!(kind_of(tx.send("12345")), ErrorKind::InvalidData);
    assert_eq!(kind_of(rx.recv_timeout(NOW)), ErrorKind::WouldBlock);
    assert_eq!(kind_of(rx.recv_timeout(Duration::from_micros(1))), ErrorKind::TimedOut);
    assert_eq!(kind_of(Sender::from_fd(Text::new("a")?)), ErrorKind::InvalidInput);
    rx.cut_off(2)?;
    assert_eq!(kind_of(cut.send("a")), ErrorKind::BrokenPipe);
    drop((tx, cut));
    assert_eq!(kind_of(rx.recv()), ErrorKind::UnexpectedEof);
    Ok(())
}

#[test]
fn a_notice_follows_a_badges_messages() -> Result<()> {
    let mut rx = Receiver::new(with(|o: &mut ChannelOptions| o.notices = true))?;
    Sender::from_fd(rx.sender(9)?.share()?)?.send("")?;
    assert!(!rx.recv()?.is_gone());
    let notice = rx.recv()?;
    assert_eq!((notice.is_gone(), notice.badge(), notice.as_str()?), (true, 9, ""));
    Ok(())
}

#[test]
fn max_held_bounds_large_messages() -> Result<()> {
    let mut rx = Receiver::new(with(|o: &mut ChannelOptions| o.max_held = MIB as u64))?;
    let (tx, text) = (rx.sender(0)?, Text::new(vec![b'a'; MIB])?);
    tx.send(&text)?;
    assert_eq!(kind_of(tx.send_timeout(&text, 0, NOW)), ErrorKind::WouldBlock);
    rx.recv()?;
    tx.send_timeout(&text, 0, NOW)
}

#[test]
fn a_held_message_holds_still_and_keeps_its_room() -> Result<()> {
    let (tx, mut rx) = small(Content::Text)?;
    let mut watch = fs::File::from(rx.poll_fd()?);
    tx.send("h".repeat(1000))?;
    let message = rx.recv()?;
    fill(&tx);
    assert!(watch.read(&mut [0; 4096]).is_err());
    assert_eq!((fill(&tx), message.as_str()?), (0, &*"h".repeat(1000)));
    drop(message);
    assert!(fill(&tx) > 0);
    Ok(())
}

#[test]
fn a_forgotten_message_is_released_with_the_next() -> Result<()> {
    let (tx, mut rx) = small(Content::Text)?;
    for i in 0..200 {
        tx.send_timeout("forgotten", 0, NOW)?;
        tx.send_timeout(i.to_string(), 0, NOW)?;
        mem::forget(rx.recv()?);
        assert_eq!(rx.recv()?.as_str()?, i.to_string());
    }
    Ok(())
}

#[test]
fn a_large_text_is_sent_passed_on_and_kept_with_no_copy() -> Result<()> {
    let ((tx, mut rx), (next_tx, mut next_rx)) = (channel()?, channel()?);
    let text = Text::new("é".repeat(150_000))?;
    tx.send(&text)?;
    next_tx.send(rx.recv()?)?;
    let kept = next_rx.recv()?.keep()?;
    tx.send("short")?;
    let short = rx.recv()?.keep()?;
    drop((rx, next_rx));
    assert_eq!((array_of(&kept), kept.as_str()?), (array_of(&text), text.as_str()?));
    assert_eq!(short.as_str()?, "short");
    Ok(())
}

/// Attaches a slice as C can, and keeps the right to write it.
fn attach(tx: &Sender, slice: &SharedSlice) {
    #[repr(C)]
    struct Item(u32, i32, u64, u64, u64, u32, u32);
    #[repr(C)]
    struct Send(u32, u32, u64, u64, [u64; 3]);
    extern "C" {
        fn ioctl(fd: i32, request: usize, ...) -> i32;
    }
    let item = Item(1, slice.as_fd().as_raw_fd(), 0, u64::MAX, 0, 2, 0);
    let mut args = Send(mem::size_of::<Send>() as u32, 0, &item as *const Item as u64, 1, [0; 3]);
    assert_eq!(unsafe { ioctl(tx.as_fd().as_raw_fd(), 0xbe1e, &mut args) }, 1);
}

#[test]
fn an_attached_slice_cannot_change_under_a_str() -> Result<()> {
    let (tx, mut rx) = channel()?;
    let mut slice = Slice::with_capacity(8192)?;
    slice.resize(8192, b'a')?;
    let mut slice = slice.into_shared()?;
    attach(&tx, &slice);
    let message = rx.recv()?;
    let text = message.as_str()?;
    slice.write_all(&[0xff; 8192])?;
    assert_eq!((text, message.facts()), (&*"a".repeat(8192), Some(facts_of(text))));
    Ok(())
}

#[test]
fn a_message_that_cannot_be_received_is_retried_or_skipped() -> Result<()> {
    extern "C" {
        fn getrlimit(resource: i32, limits: *mut [usize; 2]) -> i32;
        fn setrlimit(resource: i32, limits: *const [usize; 2]) -> i32;
    }
    const NOFILE: i32 = 7;
    let (tx, mut rx) = channel()?;
    let (text, mut limits) = (Text::new(vec![b'a'; 300_000])?, [0; 2]);
    (1..=2).try_for_each(|tag| tx.send_timeout(&text, tag, NOW))?;
    unsafe {
        assert!(getrlimit(NOFILE, &mut limits) == 0 && setrlimit(NOFILE, &[0, limits[1]]) == 0)
    };
    let first = rx.wait(NOW);
    rx.skip();
    let second = rx.wait(NOW);
    unsafe { setrlimit(NOFILE, &limits) };
    assert_eq!([first, second].map(|result| errno(&result.unwrap_err())), [Some(24); 2]);
    assert_eq!(rx.recv_timeout(NOW)?.tag(), 2);
    Ok(())
}

#[test]
fn waiting_sets_one_message_aside() -> Result<()> {
    let (tx, mut rx) = channel()?;
    let watch = rx.poll_fd()?;
    assert_eq!(kind_of(rx.wait(NOW)), ErrorKind::WouldBlock);
    assert!(!is_readable(&watch));
    ["a", "b", "c"].iter().try_for_each(|text| tx.send(text))?;
    assert!(is_readable(&watch));
    rx.wait(NOW)?;
    rx.wait(NOW)?;
    assert_eq!(rx.recv()?.as_str()?, "a");
    rx.skip();
    rx.wait(NOW)?;
    rx.skip();
    assert_eq!(rx.recv()?.as_str()?, "c");
    drop(rx);
    assert_eq!(kind_of(tx.send("d")), ErrorKind::BrokenPipe);
    Ok(())
}

#[test]
fn a_receiver_is_handed_over() -> Result<()> {
    let (tx, mut rx) = channel()?;
    ["a", "b"].iter().try_for_each(|text| tx.send(text))?;
    rx.recv()?;
    let mut rx = unsafe { Receiver::from_fd(rx.into_fd()?) }?;
    assert_eq!(rx.recv()?.as_str()?, "b");
    assert_eq!(kind_of(unsafe { Receiver::from_fd(tx.share()?) }), ErrorKind::InvalidInput);
    Ok(())
}

#[test]
fn threads_share_a_lane() -> Result<()> {
    let (mut tx, mut rx) = small(Content::Text)?;
    tx.open_lane(16384)?;
    let queued = fill(&tx);
    assert!(queued > 4096 / 64, "{queued} would fit the ring alone");
    iter::repeat(()).take(queued).try_for_each(|()| rx.recv().map(drop))?;

    thread::scope(|scope| {
        for tag in 0..3 {
            let tx = &tx;
            scope.spawn(move || (0..500).for_each(|i| tx.send_tagged(i.to_string(), tag).unwrap()));
        }
        let mut next = [0; 3];
        for _ in 0..1500 {
            let message = rx.recv()?;
            assert_eq!(message.as_str()?, next[message.tag() as usize].to_string());
            next[message.tag() as usize] += 1;
        }
        Ok(())
    })
}
