// SPDX-License-Identifier: GPL-2.0-only
//! The service in Rust, with a thread for each client. soak.h says what it does.

use bslice::{ChannelOptions, ConnOptions, ConnReceiver, ConnSender, Message, Receiver};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::io::AsFd;
use std::time::Duration;
use std::{env, process, thread};

const STARTS: u64 = 65521;
const MAX_LEN: usize = 1 << 20;
const GONE: u64 = 2;
/// ENOMEM, EMFILE and EDQUOT.
const SHORTAGES: [i32; 3] = [12, 24, 122];

fn patiently<T>(mut call: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    loop {
        match call() {
            Err(err) if SHORTAGES.contains(&bslice::errno(&err).unwrap_or(0)) => {
                thread::sleep(Duration::from_millis(10))
            }
            result => return result,
        }
    }
}

struct Service {
    text: Vec<u8>,
    receipts: File,
}

impl Service {
    fn report(&self, receipt: [u64; 4]) -> io::Result<()> {
        (&self.receipts).write_all(&receipt.map(u64::to_ne_bytes).concat())
    }

    fn check(&self, from: u64, message: &Message) -> io::Result<()> {
        let whole = self.text[(message.tag() % STARTS) as usize..].starts_with(message);
        self.report([from, message.tag(), message.len() as u64, whole.into()])
    }

    fn serve_channel(&self) -> io::Result<()> {
        let mut options = ChannelOptions::default();
        options.capacity = 256 << 10;
        options.max_len = MAX_LEN;
        options.max_held = 2 << 20;
        options.notices = true;
        let mut rx = Receiver::new(options)?;
        let mut wanted = Some(0);
        loop {
            if let Some(badge) = wanted.take() {
                patiently(|| bslice::send_fd(io::stdin(), rx.sender(badge)?))?;
            }
            patiently(|| rx.wait(Duration::MAX))?;
            let message = rx.recv()?;
            match message.badge() {
                badge if message.is_gone() => self.report([badge, 0, 0, GONE])?,
                0 => wanted = Some(message.tag()),
                badge => self.check(badge, &message)?,
            }
        }
    }

    fn serve_client(&self, tx: ConnSender, mut rx: ConnReceiver) -> io::Result<()> {
        let pid = tx.conn().peer()?.pid as u64;
        loop {
            match patiently(|| rx.wait(Duration::MAX)) {
                Err(err) if err.kind() == ErrorKind::UnexpectedEof => break,
                result => result?,
            }
            let message = rx.recv()?;
            self.check(pid, &message)?;
            match patiently(|| tx.send_tagged(&message, message.tag())) {
                // A client that has died may have left more messages.
                Err(err) if err.kind() == ErrorKind::BrokenPipe => {}
                result => result?,
            }
        }
        self.report([pid, 0, 0, GONE])
    }

    fn serve_connections(&'static self) -> io::Result<()> {
        let mut options = ConnOptions::default();
        options.max_len = MAX_LEN;
        let listener = options.listen("@soak")?;
        loop {
            let (tx, rx) = patiently(|| listener.accept())?;
            thread::spawn(move || {
                if let Err(err) = self.serve_client(tx, rx) {
                    eprintln!("serving a client: {err}");
                    process::exit(1);
                }
            });
        }
    }
}

fn main() -> io::Result<()> {
    let service = Box::leak(Box::new(Service {
        text: fs::read("/tmp/soak-text")?,
        receipts: io::stdout().as_fd().try_clone_to_owned()?.into(),
    }));
    match env::args().last().as_deref() {
        Some("channel") => service.serve_channel(),
        _ => service.serve_connections(),
    }
}
