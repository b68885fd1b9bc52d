// SPDX-License-Identifier: GPL-2.0-only
//! Misuses that the borrow checker must refuse, each with the code of its error. They are
//! apart from types.rs because an old rustc checks no borrow after a type error.

use bslice::*;
use std::io::{Result, Write};
use std::os::unix::io::{AsFd, OwnedFd};
use std::{mem, thread};

fn text_outlasts_its_release(mut rx: Receiver) -> Result<usize> {
    let message = rx.recv()?;
    let text = message.as_str()?;
    drop(message); // E0505
    Ok(text.len())
}

fn bytes_outlast_a_forgotten_message(mut rx: Receiver) -> Result<u8> {
    let message = rx.recv()?;
    let bytes = &message[..];
    mem::forget(message); // E0505
    Ok(bytes[0])
}

fn later_message_releases_a_leaked_one(mut rx: Receiver) -> Result<u8> {
    let leaked = Box::leak(Box::new(rx.recv()?));
    rx.recv()?; // E0499
    Ok(leaked[0])
}

fn skip_releases_a_held_message(mut rx: Receiver) -> Result<u8> {
    let message = rx.recv()?;
    rx.skip(); // E0499
    Ok(message[0])
}

fn message_outlasts_its_receiver(mut rx: Receiver) -> Result<u8> {
    let message = rx.recv()?;
    drop(rx); // E0505
    Ok(message[0])
}

fn descriptor_is_taken_under_a_message(mut rx: Receiver) -> Result<u8> {
    let message = rx.recv()?;
    rx.into_fd()?; // E0505
    Ok(message[0])
}

fn message_outlasts_its_connection(mut rx: ConnReceiver) -> Result<u8> {
    let message = rx.recv()?;
    drop(rx); // E0505
    Ok(message[0])
}

fn message_escapes_to_a_thread(mut rx: Receiver) {
    let message = rx.recv().unwrap(); // E0597
    thread::spawn(move || message.len());
}

fn shared_receivers_receive(rx: &Receiver, half: &ConnReceiver) {
    rx.recv(); // E0596
    half.recv(); // E0596
}

fn lane_is_opened_under_other_threads(tx: &Sender) {
    tx.open_lane(0); // E0596
}

fn sending_half_is_closed_during_a_send(tx: ConnSender) {
    let send = || tx.send("a");
    drop(tx); // E0505
    send();
}

fn receiver_is_taken_over_in_safe_code(fd: OwnedFd) {
    Receiver::from_fd(fd); // E0133
}

fn message_is_written(mut message: Message) {
    message[0] = 1; // E0594
}

fn text_is_written(mut text: Text) {
    text[0] = 1; // E0594
}

fn bytes_outlast_their_text(text: Text) -> Result<usize> {
    let borrowed = text.as_str()?;
    drop(text); // E0505
    Ok(borrowed.len())
}

fn descriptor_outlasts_its_text(text: Text) -> Result<Text> {
    let fd = text.as_fd();
    drop(text); // E0505
    Text::from_fd(fd, 1)
}

fn slice_grows_under_a_reference(mut slice: Slice) -> u8 {
    let bytes = &slice[..];
    slice.write_all(b"more"); // E0502
    bytes[0]
}

fn slice_is_written_after_freezing(mut slice: Slice) {
    let bytes = &mut slice[..];
    slice.freeze(); // E0505
    bytes[0] = 1;
}

fn reference_outlasts_sharing(slice: Slice) -> u8 {
    let bytes = &slice[..];
    slice.into_shared(); // E0505
    bytes[0]
}
