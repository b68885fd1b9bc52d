// SPDX-License-Identifier: MIT
//! rust-stream EXPERIMENT NAME SIZE MESSAGES
//!
//! An entrant for ../guest/bindings.c, which does the job of ../c/stream.c. The sender is
//! this program again, with its end of the channel as standard output.

use std::env;
use std::io::{self, Read, Write};
use std::process::{Command, Stdio};

fn for_each_request(mut run: impl FnMut() -> io::Result<()>) -> io::Result<()> {
    io::stdin().lock().bytes().try_for_each(|request| request.and_then(|_| run()))
}

fn send(size: usize, messages: usize) -> io::Result<()> {
    let mut tx = bslice::Sender::from_fd(io::stdout())?;
    let text = "a".repeat(size - 1) + "\n";
    tx.open_lane(0)?;
    for_each_request(|| (0..messages).try_for_each(|_| tx.send(&text)))
}

fn receive(size: usize, messages: usize) -> io::Result<()> {
    let (tx, mut rx) = bslice::channel()?;
    let mut sender = Command::new(env::current_exe()?)
        .args(env::args().skip(1))
        .arg("send")
        .stdin(Stdio::piped())
        .stdout(tx.share()?)
        .spawn()?;
    drop(tx);
    for_each_request(|| {
        sender.stdin.as_ref().unwrap().write_all(&[0])?;
        for _ in 0..messages {
            let message = rx.recv()?;
            let text = message.as_str()?;
            assert!(text.len() == size && text.ends_with('\n'), "a message is wrong");
        }
        io::stdout().write_all(&[0])?;
        io::stdout().flush()
    })?;
    assert!(sender.wait()?.success());
    Ok(())
}

fn main() -> io::Result<()> {
    let args: Vec<String> = env::args().collect();
    assert!(args.len() >= 5, "usage: rust-stream EXPERIMENT NAME SIZE MESSAGES");
    let role = if args.len() > 5 { send } else { receive };
    role(args[3].parse().unwrap(), args[4].parse().unwrap())
}
