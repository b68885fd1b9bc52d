// SPDX-License-Identifier: GPL-2.0-only
//! A payload of the program's own could name any memory. This error hides all later ones
//! from an old rustc, so it has a file to itself.

struct Forged;

impl bslice::Payload for Forged {} // E0277
