// SPDX-License-Identifier: MIT
//! What the crate uses of the C headers. build.rs has the C compiler check every constant,
//! layout and prototype here. A field that starts with `_` stands for private bytes.
#![allow(non_camel_case_types)]

use std::os::raw::{c_char, c_void};

pub const BSLICE_FOREVER: i32 = -1;
pub const BSLICE_TYPE_SLICE: u32 = 1;
pub const BSLICE_TYPE_STRING: u32 = 2;
pub const BSLICE_RIGHT_WRITE: u32 = 1;
pub const BSLICE_RIGHTS_ALL: u32 = 7;
pub const BSLICE_SPAN_MEMORY: u32 = 0;
pub const BSLICE_SHARE_KEEP_CAP: u32 = 1 << 18;
pub const BSLICE_FREEZE_OR_COPY: u32 = 1;
pub const BSLICE_KIND_ASCII: u32 = 0;
pub const BSLICE_KIND_LATIN1: u32 = 1;
pub const BSLICE_KIND_UCS2: u32 = 2;
pub const BSLICE_CHANNEL_VALID_ONLY: u32 = 1;
pub const BSLICE_CHANNEL_BYTES: u32 = 2;
pub const BSLICE_OPTION_MAX_HELD: u32 = 1;
pub const BSLICE_OPTION_NOTICES: u32 = 4;
pub const BSLICE_RECORD_GONE: u32 = 1;
pub const BSLICE_SEND_ONLY: u32 = 1;
pub const BSLICE_CONN_SOCKET_ONLY: u32 = 1 << 26;
pub const BSLICE_CONN_NEED_MODULE: u32 = 1 << 27;

pub const ENODEV: i32 = 19;
pub const ENOTTY: i32 = 25;
pub const EPIPE: i32 = 32;
pub const ERANGE: i32 = 34;
pub const EPROTO: i32 = 71;
pub const EBADMSG: i32 = 74;
pub const EBADFD: i32 = 77;
pub const EILSEQ: i32 = 84;
pub const EMSGSIZE: i32 = 90;
pub const EPROTOTYPE: i32 = 91;
pub const EOPNOTSUPP: i32 = 95;
pub const POLLIN: i32 = 1;
pub const POLLOUT: i32 = 4;
pub const SHUT_RD: i32 = 0;
pub const SHUT_WR: i32 = 1;
pub const EPOLLIN: u32 = 1;
pub const EPOLL_CTL_ADD: i32 = 1;
pub const EPOLL_CLOEXEC: i32 = 0x80000;

#[repr(C)]
pub struct bslice_buf {
    pub ptr: *mut u8,
    pub len: usize,
    pub cap: usize,
    pub type_: u32,
    pub rights: u32,
    _sizes: [usize; 4],
    _rest: [u64; 6],
}

#[derive(Debug)]
#[repr(C, align(8))]
pub struct bslice_span {
    pub type_: u32,
    pub fd: i32,
    pub offset: u64,
    pub len: u64,
}

#[derive(Default)]
#[repr(C, align(8))]
pub struct bslice_facts {
    pub runes: u64,
    pub first_invalid: u64,
    pub valid: u32,
    pub kind: u32,
}

#[repr(C, align(8))]
pub struct bslice_message {
    pub ptr: *const u8,
    pub len: usize,
    pub tag: u64,
    pub badge: u64,
    pub facts: bslice_facts,
    pub attached: u32,
    pub flags: u32,
    _end: u64,
}

#[derive(Default)]
#[repr(C)]
pub struct bslice_peer {
    pub pid: i32,
    pub uid: u32,
    pub gid: u32,
}

#[repr(C)]
pub struct bslice_recycler {
    _opaque: [u8; 0],
}

#[repr(C)]
pub struct bslice_receiver {
    _opaque: [u8; 0],
}

#[repr(C)]
pub struct bslice_sender {
    _opaque: [u8; 0],
}

#[repr(C)]
pub struct bslice_listener {
    _opaque: [u8; 0],
}

#[repr(C)]
pub struct bslice_conn {
    _opaque: [u8; 0],
}

#[repr(C)]
pub struct epoll_event {
    _opaque: [u8; 0],
}

extern "C" {
    pub fn epoll_create1(flags: i32) -> i32;
    pub fn epoll_ctl(epoll: i32, op: i32, fd: i32, event: *mut epoll_event) -> i32;

    pub fn bslice_take_cause(err: i32) -> *const c_char;
    pub fn bslice_fd_send(sock: i32, header: *const c_void, len: usize, fd: i32) -> i32;
    pub fn bslice_fd_recv(sock: i32, header: *mut c_void, len: usize) -> i32;

    pub fn bslice_buf_make(dst: *mut bslice_buf, len: usize, cap: usize) -> i32;
    pub fn bslice_buf_from_fd(dst: *mut bslice_buf, fd: i32, kind: u32, max_len: usize) -> i32;
    pub fn bslice_buf_window(
        dst: *mut bslice_buf,
        src: *mut bslice_buf,
        lo: usize,
        hi: usize,
        rights: u32,
    ) -> i32;
    pub fn bslice_buf_close(buf: *mut bslice_buf);
    pub fn bslice_buf_map(buf: *mut bslice_buf) -> i32;
    pub fn bslice_buf_reserve(buf: *mut bslice_buf, room: usize) -> i32;
    pub fn bslice_buf_set_len(buf: *mut bslice_buf, len: usize) -> i32;
    pub fn bslice_buf_append_span(buf: *mut bslice_buf, src: bslice_span) -> i32;
    pub fn bslice_buf_share(buf: *mut bslice_buf, rights: u32, flags: u32) -> i32;
    pub fn bslice_span_buf(buf: *const bslice_buf) -> bslice_span;
    pub fn bslice_span_facts(src: bslice_span, facts: *mut bslice_facts) -> i32;
    pub fn bslice_string_from(dst: *mut bslice_buf, src: bslice_span) -> i32;
    pub fn bslice_string_freeze(dst: *mut bslice_buf, src: *mut bslice_buf, flags: u32) -> i32;

    pub fn bslice_recycler_new(dst: *mut *mut bslice_recycler, max_bytes: usize) -> i32;
    pub fn bslice_recycler_free(pool: *mut bslice_recycler);
    pub fn bslice_recycler_get(
        pool: *mut bslice_recycler,
        dst: *mut bslice_buf,
        size: usize,
        ms: i32,
    ) -> i32;
    pub fn bslice_recycler_fd(pool: *mut bslice_recycler) -> i32;

    pub fn bslice_receiver_new(
        dst: *mut *mut bslice_receiver,
        capacity: usize,
        max_len: usize,
        flags: u32,
    ) -> i32;
    pub fn bslice_receiver_from_fd(dst: *mut *mut bslice_receiver, fd: i32, flags: u32) -> i32;
    pub fn bslice_receiver_free(rx: *mut bslice_receiver);
    pub fn bslice_receiver_fd(rx: *const bslice_receiver) -> i32;
    pub fn bslice_receiver_set(rx: *mut bslice_receiver, option: u32, value: u64) -> i32;
    pub fn bslice_receiver_cut_off(rx: *mut bslice_receiver, badge: u64) -> i32;
    pub fn bslice_receiver_recv(rx: *mut bslice_receiver, dst: *mut bslice_message, ms: i32)
        -> i32;
    pub fn bslice_receiver_release(rx: *mut bslice_receiver, held: *const bslice_message);
    pub fn bslice_receiver_span(
        rx: *mut bslice_receiver,
        held: *const bslice_message,
    ) -> bslice_span;
    pub fn bslice_receiver_keep(
        rx: *mut bslice_receiver,
        held: *const bslice_message,
        dst: *mut bslice_buf,
    ) -> i32;

    pub fn bslice_sender_new(
        dst: *mut *mut bslice_sender,
        rx: *const bslice_receiver,
        badge: u64,
    ) -> i32;
    pub fn bslice_sender_new_fd(rx: *const bslice_receiver, badge: u64, flags: u32) -> i32;
    pub fn bslice_sender_from_fd(dst: *mut *mut bslice_sender, fd: i32) -> i32;
    pub fn bslice_sender_free(tx: *mut bslice_sender);
    pub fn bslice_sender_fd(tx: *const bslice_sender) -> i32;
    pub fn bslice_sender_share(tx: *const bslice_sender, flags: u32) -> i32;
    pub fn bslice_sender_open_lane(tx: *mut bslice_sender, capacity: usize) -> i32;
    pub fn bslice_sender_send(tx: *mut bslice_sender, src: bslice_span, tag: u64, ms: i32) -> i32;

    pub fn bslice_listen(
        dst: *mut *mut bslice_listener,
        path: *const c_char,
        max_len: usize,
        flags: u32,
    ) -> i32;
    pub fn bslice_listener_from_fd(
        dst: *mut *mut bslice_listener,
        fd: i32,
        max_len: usize,
        flags: u32,
    ) -> i32;
    pub fn bslice_listener_free(listener: *mut bslice_listener);
    pub fn bslice_listener_fd(listener: *const bslice_listener) -> i32;
    pub fn bslice_listener_accept(
        listener: *mut bslice_listener,
        dst: *mut *mut bslice_conn,
        ms: i32,
    ) -> i32;

    pub fn bslice_connect(
        dst: *mut *mut bslice_conn,
        path: *const c_char,
        max_len: usize,
        flags: u32,
        ms: i32,
    ) -> i32;
    pub fn bslice_conn_from_fd(
        dst: *mut *mut bslice_conn,
        fd: i32,
        max_len: usize,
        flags: u32,
    ) -> i32;
    pub fn bslice_conn_free(conn: *mut bslice_conn);
    pub fn bslice_conn_fd(conn: *mut bslice_conn, events: i32) -> i32;
    pub fn bslice_conn_peer(conn: *const bslice_conn, peer: *mut bslice_peer) -> i32;
    pub fn bslice_conn_has_moved(conn: *const bslice_conn) -> bool;
    pub fn bslice_conn_send(conn: *mut bslice_conn, src: bslice_span, tag: u64, ms: i32) -> i32;
    pub fn bslice_conn_flush(conn: *mut bslice_conn, ms: i32) -> i32;
    pub fn bslice_conn_shutdown(conn: *mut bslice_conn, how: i32) -> i32;
    pub fn bslice_conn_recv(conn: *mut bslice_conn, dst: *mut bslice_message, ms: i32) -> i32;
    pub fn bslice_conn_release(conn: *mut bslice_conn, held: *mut bslice_message);
    pub fn bslice_conn_keep(
        conn: *mut bslice_conn,
        held: *const bslice_message,
        dst: *mut bslice_buf,
    ) -> i32;
}
