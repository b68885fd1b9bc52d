// SPDX-License-Identifier: GPL-2.0-only
//! Rust's side of the exchanges that conn_test.go describes.

use bslice::{ConnReceiver, Message};
use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;

const ROUNDS: usize = 20;

fn describe(message: &Message) -> io::Result<()> {
    let (facts, mut out) = (message.facts().unwrap(), io::stdout().lock());
    let first_invalid = facts.first_invalid.map_or(-1, |offset| offset as i64);
    write!(out, "{} {} {} ", message.tag(), message.badge(), facts.runes)?;
    write!(out, "{} {first_invalid} {} ", message.as_str().is_ok(), facts.kind as u8)?;
    out.write_all(message)?;
    writeln!(out)
}

fn to_the_end(mut rx: ConnReceiver, each: impl Fn(Message) -> io::Result<()>) -> io::Result<()> {
    loop {
        match rx.recv() {
            Err(err) if err.kind() == ErrorKind::UnexpectedEof => break,
            message => each(message?)?,
        }
    }
    writeln!(io::stdout(), "{}", if rx.conn().has_moved() { "channel" } else { "socket" })
}

fn echo(name: &OsString) -> io::Result<()> {
    let listener = bslice::listen(name)?;
    println!("ready");
    let (tx, rx) = listener.accept()?;
    to_the_end(rx, |message| tx.send_tagged(&message, message.tag() + 1))
}

fn ask(name: &OsString, texts: &[OsString]) -> io::Result<()> {
    let (tx, mut rx) = bslice::connect(name)?;
    for _ in 0..ROUNDS {
        for (text, tag) in texts.iter().zip(0..) {
            tx.send_tagged(text.as_bytes(), tag)?;
            describe(&rx.recv()?)?;
        }
    }
    drop(tx);
    to_the_end(rx, |message| describe(&message))
}

fn main() -> io::Result<()> {
    match &std::env::args_os().collect::<Vec<_>>()[1..] {
        [role, name] if role == "echo" => echo(name),
        [role, name, texts @ ..] if role == "ask" => ask(name, texts),
        _ => panic!("usage: peer echo NAME | ask NAME TEXT..."),
    }
}
