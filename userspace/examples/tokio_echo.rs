// SPDX-License-Identifier: MIT
//! bslice under tokio, with its features "net" and "rt". A client floods an echo server, and
//! passes the replies on through a small channel. It all runs on one thread, where a call that
//! blocked would never return.

use bslice::{ChannelOptions, ConnReceiver, ConnSender, Listener, Payload, Receiver, Sender};
use std::io::{self, ErrorKind};
use std::os::unix::io::{AsFd, OwnedFd};
use std::time::Duration;
use tokio::io::{unix::AsyncFd, Interest};

const NOW: Duration = Duration::ZERO;

/// All that tokio needs: a descriptor, and what to wait for on it.
struct Waiter(AsyncFd<OwnedFd>, Interest);

impl Waiter {
    fn new(fd: OwnedFd, interest: Interest) -> io::Result<Waiter> {
        Ok(Waiter(AsyncFd::with_interest(fd, interest)?, interest))
    }

    /// Repeats a call that has a timeout of zero. Cancelling this loses nothing.
    async fn retry<T>(&self, mut call: impl FnMut() -> io::Result<T>) -> io::Result<T> {
        loop {
            match call() {
                Err(err) if err.kind() == ErrorKind::WouldBlock => {}
                result => return result,
            }
            match self.1 {
                Interest::WRITABLE => self.0.writable().await?.clear_ready(),
                _ => self.0.readable().await?.clear_ready(),
            }
        }
    }

    /// Repeats a receiver's `wait`. False means the end of file.
    async fn has_message(&self, wait: impl FnMut() -> io::Result<()>) -> io::Result<bool> {
        match self.retry(wait).await {
            Err(err) if err.kind() == ErrorKind::UnexpectedEof => Ok(false),
            result => result.map(|()| true),
        }
    }
}

/// Each task needs its own. A connection reports room as readable too.
fn waiter_of(conn: &bslice::Conn) -> io::Result<Waiter> {
    Waiter::new(conn.poll_fd(bslice::Watch::Both)?, Interest::READABLE)
}

async fn serve(listener: Listener) -> io::Result<()> {
    let waiter = Waiter::new(listener.as_fd().try_clone_to_owned()?, Interest::READABLE)?;
    let (tx, mut rx) = waiter.retry(|| listener.accept_timeout(NOW)).await?;
    let waiter = waiter_of(rx.conn())?;
    while waiter.has_message(|| rx.wait(NOW)).await? {
        // The message stays borrowed while the task waits for room.
        let message = rx.recv()?;
        waiter.retry(|| tx.send_timeout(&message, 0, NOW)).await?;
    }
    waiter.retry(|| tx.flush(NOW)).await
}

async fn flood(tx: ConnSender, text: impl Payload) -> io::Result<()> {
    let waiter = waiter_of(tx.conn())?;
    for _ in 0..2000 {
        waiter.retry(|| tx.send_timeout(&text, 0, NOW)).await?;
    }
    waiter.retry(|| tx.flush(NOW)).await
}

/// Returns whether the connection moved.
async fn pass_on(mut rx: ConnReceiver, tx: Sender) -> io::Result<bool> {
    let input = waiter_of(rx.conn())?;
    let room = Waiter::new(tx.as_fd().try_clone_to_owned()?, Interest::WRITABLE)?;
    while input.has_message(|| rx.wait(NOW)).await? {
        let message = rx.recv()?;
        room.retry(|| tx.send_timeout(&message, 0, NOW)).await?;
    }
    Ok(rx.conn().has_moved())
}

async fn run() -> io::Result<()> {
    let name = format!("@tokio_echo.{}", std::process::id());
    let server = tokio::spawn(serve(bslice::listen(&name)?));
    let (requests, replies) = bslice::ConnOptions::default().connect_timeout(&name, NOW)?;
    let client = tokio::spawn(flood(requests, "é".repeat(512)));

    let mut options = ChannelOptions::default();
    options.capacity = 65536;
    let mut rx = Receiver::new(options)?;
    let mut tx = rx.sender(0)?;
    tx.open_lane(16384)?;
    let relay = tokio::spawn(pass_on(replies, tx));

    let waiter = Waiter::new(rx.poll_fd()?, Interest::READABLE)?;
    let (mut count, mut bytes) = (0, 0);
    while waiter.has_message(|| rx.wait(NOW)).await? {
        count += 1;
        bytes += rx.recv()?.as_str()?.len();
    }
    server.await?.and(client.await?)?;
    let transport = if relay.await?? { "channels" } else { "the socket" };
    println!("{count} replies, {bytes} bytes, on {transport}");
    Ok(())
}

fn main() -> io::Result<()> {
    tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(run())
}
