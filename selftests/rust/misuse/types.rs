// SPDX-License-Identifier: GPL-2.0-only
//! Misuses that the type checker must refuse, each with the code of its error.

use bslice::*;
use std::os::unix::io::{AsFd, AsRawFd};

fn has_fd<T: AsFd>() {}
fn has_raw_fd<T: AsRawFd>() {}
fn lends_bytes<T: AsRef<[u8]>>() {}
fn derefs<T: std::ops::Deref>() {}
fn clones<T: Clone>() {}

/// A read of it would release a borrowed message.
fn descriptor_of_a_receiver() {
    has_fd::<Sender>();
    has_fd::<Receiver>(); // E0277
    has_raw_fd::<Receiver>(); // E0277
    has_fd::<ConnReceiver>(); // E0277
}

/// A write to it would change borrowed bytes, or the pointers that the recycler follows.
fn descriptor_of_a_slice() {
    has_fd::<Slice>(); // E0277
    has_raw_fd::<Slice>(); // E0277
    has_fd::<Recycler>(); // E0277
}

fn reference_into_a_shared_slice() {
    lends_bytes::<Slice>();
    lends_bytes::<SharedSlice>(); // E0277
    derefs::<SharedSlice>(); // E0277
}

fn second_owner() {
    clones::<Slice>(); // E0277
    clones::<Message>(); // E0277
    clones::<Receiver>(); // E0277
    clones::<ConnReceiver>(); // E0277
    clones::<ConnSender>(); // E0277
}

fn private_slice_from_a_descriptor(text: Text) {
    Slice::from_fd(text, 1); // E0599
}
