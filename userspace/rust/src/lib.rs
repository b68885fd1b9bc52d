// SPDX-License-Identifier: MIT
//! Borrow another process's text with no copy, no scan and no `unsafe`.
//!
//! Start with [`channel()`], [`connect`] or [`listen`]. A [`Text`] is a string that no process
//! can change, and a [`Slice`] is memory to build one in. libbslice(3) has the details of
//! each call. Everything but connections needs the module, as does [`Message::keep`] on them.
//!
//! # Why the references are sound
//!
//! * A [`Message`] borrows its receiver mutably, so nothing else can release it. Forgetting
//!   one only leaks.
//! * Whoever has a receiver's descriptor can release its messages, with a mere `read`. So
//!   [`Receiver`] is not `AsFd`, and [`Receiver::from_fd`] is `unsafe`. Event loops get
//!   [`Receiver::poll_fd`], which can only be waited for.
//! * A slice that a sender attaches is copied into a string before it is delivered.
//! * A [`Slice`] gives references and no descriptor. A [`SharedSlice`] does the reverse.
//!
//! As in `std`, reaching into the process through `/proc` or `ptrace` is out of scope.
//!
//! # Forking
//!
//! `std::process::Command` is harmless, since every descriptor is closed on exec. A child of
//! the unsafe `fork` shares memory with its parent. So only one of the two may use or drop each
//! slice, receiver, message and half of a connection: the other must forget it, exec or exit.
//! Both may use texts and senders.
//!
//! # Errors
//!
//! An error prints the library's cause, and [`errno`] gives its number.
//!
//! | kind | means |
//! | --- | --- |
//! | `UnexpectedEof` | a receiver has had the last message |
//! | `BrokenPipe` | the receiver has gone, or has cut this sender off |
//! | `WouldBlock`, `TimedOut` | a timeout of zero, or a longer one, has passed |
//! | `Interrupted` | a signal handler ended the wait, and nothing was sent or received |
//! | `InvalidData` | text is not UTF-8, a message is too long, or a peer broke the protocol |
//! | `InvalidInput` | a bound is out of range, or a descriptor is of the wrong type |
//! | `NotFound`, `Unsupported` | the module or the listener is missing, or the module is too old |
//!
//! Timeouts are rounded up to milliseconds. One of 25 days or more never passes.
#![warn(missing_docs, missing_debug_implementations)]
#![deny(unsafe_op_in_unsafe_fn)]

mod channel;
mod conn;
mod error;
mod fd;
mod message;
mod raw;
mod slice;
mod sys;
mod text;

pub use channel::{channel, ChannelOptions, Content, Receiver, Sender};
pub use conn::{connect, listen, Conn, ConnOptions, ConnReceiver, ConnSender};
pub use conn::{Listener, Peer, Transport, Watch};
pub use error::errno;
pub use fd::{recv_fd, send_fd};
pub use message::{Message, Payload};
pub use slice::{Recycler, SharedSlice, Slice};
pub use text::{Facts, Kind, Text};
