// SPDX-License-Identifier: GPL-2.0-only
//! A program that lists the fields of an option struct would break when it gains one.

use bslice::{ChannelOptions, ConnOptions};

fn literals() {
    let _ = ChannelOptions { capacity: 4096, ..Default::default() }; // E0639
    let _ = ConnOptions { binary: true, ..Default::default() }; // E0639
}
