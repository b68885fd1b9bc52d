// SPDX-License-Identifier: GPL-2.0-only

use crate::*;
use std::io::Write;
use std::os::unix::net::{UnixListener, UnixStream};
use std::{mem, process, thread};

type Halves = (ConnSender, ConnReceiver);

fn pair(options: ConnOptions) -> Result<(Halves, Halves)> {
    let (a, b) = UnixStream::pair()?;
    Ok((options.conn_from_fd(a)?, options.conn_from_fd(b)?))
}

fn on(transport: Transport) -> ConnOptions {
    with(|o: &mut ConnOptions| o.transport = transport)
}

fn echo((tx, mut rx): Halves) -> Result<()> {
    loop {
        match rx.recv() {
            Err(err) if err.kind() == ErrorKind::UnexpectedEof => return Ok(()),
            message => message.and_then(|message| tx.send_tagged(&message, message.tag()))?,
        }
    }
}

#[test]
fn halves_work_in_two_threads_on_each_transport() -> Result<()> {
    for transport in [Transport::Auto, Transport::SocketOnly, Transport::NeedModule] {
        let ((tx, mut rx), far) = pair(on(transport))?;
        let server = thread::spawn(|| echo(far));
        let count = if transport == Transport::NeedModule { 5 } else { 600 };
        let (go_on, told) = std::sync::mpsc::channel();
        let client = thread::spawn(move || {
            (0..count).try_for_each(|i| tx.send_tagged(format!("é{i}"), i))?;
            told.recv().unwrap();
            tx.send(INVALID[3])
        });
        for i in 0..count {
            let (message, text) = (rx.recv()?, format!("é{i}"));
            assert_eq!((message.as_str()?, message.tag()), (&*text, i));
            assert_eq!(message.facts(), Some(facts_of(&text)));
        }
        go_on.send(()).unwrap();
        assert_eq!(kind_of(rx.recv()?.as_str()), ErrorKind::InvalidData);
        assert_eq!(kind_of(rx.recv()), ErrorKind::UnexpectedEof);
        assert_eq!(rx.conn().has_moved(), transport != Transport::SocketOnly);
        client.join().unwrap().and(server.join().unwrap())?;
    }
    Ok(())
}

#[test]
fn one_direction_outlasts_the_other() -> Result<()> {
    let ((tx, rx), (far_tx, mut far_rx)) = pair(ConnOptions::default())?;
    drop(rx);
    assert_eq!(kind_of(far_tx.send("a")), ErrorKind::BrokenPipe);
    for i in 0..300 {
        tx.send(i.to_string())?;
        assert_eq!(far_rx.recv()?.as_str()?, i.to_string());
    }
    drop(tx);
    assert_eq!(kind_of(far_rx.recv()), ErrorKind::UnexpectedEof);
    Ok(())
}

#[test]
fn messages_are_kept_or_forgotten() -> Result<()> {
    let ((tx, _rx), (_tx, mut rx)) = pair(with(|o: &mut ConnOptions| o.binary = true))?;
    let text = Text::new(vec![b'a'; 300_000])?;
    tx.send("forgotten")?;
    tx.send("short")?;
    tx.send(&text)?;
    mem::forget(rx.recv()?);
    let message = rx.recv()?;
    assert_eq!((message.facts(), message.as_str()?), (None, "short"));
    let short = message.keep()?;
    drop(message);
    let large = rx.recv()?.keep()?;
    drop((_tx, rx));
    assert_eq!((short.as_str()?, array_of(&large)), ("short", array_of(&text)));
    Ok(())
}

#[test]
fn a_listener_has_a_name_and_knows_its_peers() -> Result<()> {
    let path = format!("/dev/shm/bslice-rust.{}", process::id());
    assert_eq!(kind_of(connect(&path)), ErrorKind::NotFound);
    assert_eq!(kind_of(listen("a\0b")), ErrorKind::InvalidInput);
    let listener = listen(&path)?;
    assert_eq!(kind_of(listener.accept_timeout(NOW)), ErrorKind::WouldBlock);
    assert!(!is_readable(&listener));
    let _client = connect(&path)?;
    assert!(is_readable(&listener));
    assert_eq!(listener.accept()?.0.conn().peer()?.pid, process::id());
    assert_eq!(kind_of(listen(&path)), ErrorKind::AddrInUse);
    drop(listener);

    let adopted = ConnOptions::default().listener_from_fd(UnixListener::bind(&path)?)?;
    connect(&path)?.0.send("hello")?;
    fs::remove_file(path)?;
    assert_eq!(adopted.accept()?.1.recv()?.as_str()?, "hello");
    Ok(())
}

#[test]
fn bad_input_is_invalid_data() -> Result<()> {
    let (ours, mut theirs) = UnixStream::pair()?;
    let (_tx, mut rx) = ConnOptions::default().conn_from_fd(ours)?;
    theirs.write_all(b"GET / HTTP/1.1\r\n\r\n")?;
    let err = rx.recv().unwrap_err();
    assert_eq!(err.kind(), ErrorKind::InvalidData);
    assert_eq!(err.to_string(), "the peer does not speak bslice's protocol");

    let ((tx, _rx), (_tx, mut rx)) = pair(with(|o: &mut ConnOptions| o.max_len = 4))?;
    assert_eq!(kind_of(tx.send("12345").and_then(|()| rx.wait(NOW))), ErrorKind::InvalidData);
    Ok(())
}

#[test]
fn the_descriptor_reports_what_was_asked() -> Result<()> {
    let ((tx, _rx), (_tx, mut rx)) = pair(on(Transport::SocketOnly))?;
    assert!(is_readable(rx.conn().poll_fd(Watch::Room)?));
    let watch = rx.conn().poll_fd(Watch::Messages)?;
    assert!(!is_readable(&watch));
    tx.send_timeout(vec![b'a'; MIB], 0, NOW)?;
    assert!(is_readable(&watch));
    assert_eq!(kind_of(tx.flush(NOW)), ErrorKind::WouldBlock);
    while tx.flush(NOW).is_err() {
        assert_eq!(kind_of(rx.wait(NOW)), ErrorKind::WouldBlock);
    }
    assert_eq!(rx.recv_timeout(NOW)?.len(), MIB);
    Ok(())
}
