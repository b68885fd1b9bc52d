/* SPDX-License-Identifier: GPL-2.0-only */
/* The handler of each ioctl, by the file that holds it. */
#ifndef BSLICE_IOCTL_HANDLERS_H
#define BSLICE_IOCTL_HANDLERS_H

struct bslice_call;

/* handle.c */
int bslice_ioctl_version(struct bslice_call *call);
int bslice_ioctl_query(struct bslice_call *call);
int bslice_ioctl_reslice(struct bslice_call *call);
int bslice_ioctl_set_name(struct bslice_call *call);
int bslice_ioctl_fionread(struct bslice_call *call);
/* slice.c */
int bslice_ioctl_make(struct bslice_call *call);
int bslice_ioctl_bytes(struct bslice_call *call);
int bslice_ioctl_set_len(struct bslice_call *call);
int bslice_ioctl_append(struct bslice_call *call);
int bslice_ioctl_reserve(struct bslice_call *call);
int bslice_ioctl_copy(struct bslice_call *call);
int bslice_ioctl_freeze(struct bslice_call *call);
int bslice_ioctl_reclaim(struct bslice_call *call);
/* string.c */
int bslice_ioctl_string(struct bslice_call *call);
int bslice_ioctl_concat(struct bslice_call *call);
int bslice_ioctl_adopt(struct bslice_call *call);
/* inspect.c */
int bslice_ioctl_scan(struct bslice_call *call);
int bslice_ioctl_compare(struct bslice_call *call);
int bslice_ioctl_hash(struct bslice_call *call);
/* rune.c */
int bslice_ioctl_rune_at(struct bslice_call *call);
int bslice_ioctl_rune_slice(struct bslice_call *call);
int bslice_ioctl_rune_index(struct bslice_call *call);
/* transcode.c */
int bslice_ioctl_repair(struct bslice_call *call);
int bslice_ioctl_decode(struct bslice_call *call);
int bslice_ioctl_encode(struct bslice_call *call);
int bslice_ioctl_copy_runes(struct bslice_call *call);
/* table.c */
int bslice_ioctl_make_table(struct bslice_call *call);
int bslice_ioctl_intern(struct bslice_call *call);
/* channel.c */
int bslice_ioctl_make_channel(struct bslice_call *call);
int bslice_ioctl_make_sender(struct bslice_call *call);
int bslice_ioctl_channel_info(struct bslice_call *call);
int bslice_ioctl_wait(struct bslice_call *call);
int bslice_ioctl_notify(struct bslice_call *call);
int bslice_ioctl_set_option(struct bslice_call *call);
int bslice_ioctl_make_lane(struct bslice_call *call);
int bslice_ioctl_cut_off(struct bslice_call *call);
int bslice_ioctl_take(struct bslice_call *call);
/* send.c */
int bslice_ioctl_send(struct bslice_call *call);

#endif
