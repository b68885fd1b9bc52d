/* SPDX-License-Identifier: GPL-2.0-only */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM bslice

#if !defined(BSLICE_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define BSLICE_TRACE_H

#include <linux/tracepoint.h>
#include <linux/uidgid.h>

/* clang-format off */
DECLARE_EVENT_CLASS(bslice_array,
		    TP_PROTO(u64 id, u64 size, kuid_t user),
		    TP_ARGS(id, size, user),
		    TP_STRUCT__entry(__field(u64, id)
				     __field(u64, size)
				     __field(uid_t, uid)),
		    TP_fast_assign(__entry->id = id;
				   __entry->size = size;
				   __entry->uid = __kuid_val(user);),
		    TP_printk("array=%llu size=%llu uid=%u",
			      __entry->id, __entry->size, __entry->uid));

DEFINE_EVENT(bslice_array, bslice_create,
	     TP_PROTO(u64 id, u64 size, kuid_t user), TP_ARGS(id, size, user));

DEFINE_EVENT(bslice_array, bslice_free,
	     TP_PROTO(u64 id, u64 size, kuid_t user), TP_ARGS(id, size, user));

TRACE_EVENT(bslice_grow,
	    TP_PROTO(u64 id, u64 old_cap, u64 cap, bool moved),
	    TP_ARGS(id, old_cap, cap, moved),
	    TP_STRUCT__entry(__field(u64, id)
			     __field(u64, old_cap)
			     __field(u64, cap)
			     __field(bool, moved)),
	    TP_fast_assign(__entry->id = id;
			   __entry->old_cap = old_cap;
			   __entry->cap = cap;
			   __entry->moved = moved;),
	    TP_printk("array=%llu old_cap=%llu cap=%llu moved=%d", __entry->id,
		      __entry->old_cap, __entry->cap, __entry->moved));

TRACE_EVENT(bslice_convert,
	    TP_PROTO(u64 id, u64 len, u64 runes, bool valid),
	    TP_ARGS(id, len, runes, valid),
	    TP_STRUCT__entry(__field(u64, id)
			     __field(u64, len)
			     __field(u64, runes)
			     __field(bool, valid)),
	    TP_fast_assign(__entry->id = id;
			   __entry->len = len;
			   __entry->runes = runes;
			   __entry->valid = valid;),
	    TP_printk("string=%llu len=%llu runes=%llu valid=%d", __entry->id,
		      __entry->len, __entry->runes, __entry->valid));

TRACE_EVENT(bslice_freeze,
	    TP_PROTO(u64 id, u64 len, bool copied),
	    TP_ARGS(id, len, copied),
	    TP_STRUCT__entry(__field(u64, id)
			     __field(u64, len)
			     __field(bool, copied)),
	    TP_fast_assign(__entry->id = id;
			   __entry->len = len;
			   __entry->copied = copied;),
	    TP_printk("string=%llu len=%llu copied=%d", __entry->id,
		      __entry->len, __entry->copied));

TRACE_EVENT(bslice_reclaim,
	    TP_PROTO(u64 old_id, u64 id),
	    TP_ARGS(old_id, id),
	    TP_STRUCT__entry(__field(u64, old_id)
			     __field(u64, id)),
	    TP_fast_assign(__entry->old_id = old_id;
			   __entry->id = id;),
	    TP_printk("array=%llu was=%llu", __entry->id, __entry->old_id));

DECLARE_EVENT_CLASS(bslice_channel,
		    TP_PROTO(u64 id, u64 capacity, kuid_t user),
		    TP_ARGS(id, capacity, user),
		    TP_STRUCT__entry(__field(u64, id)
				     __field(u64, capacity)
				     __field(uid_t, uid)),
		    TP_fast_assign(__entry->id = id;
				   __entry->capacity = capacity;
				   __entry->uid = __kuid_val(user);),
		    TP_printk("channel=%llu capacity=%llu uid=%u",
			      __entry->id, __entry->capacity, __entry->uid));

DEFINE_EVENT(bslice_channel, bslice_channel_create,
	     TP_PROTO(u64 id, u64 capacity, kuid_t user), TP_ARGS(id, capacity, user));

DEFINE_EVENT(bslice_channel, bslice_channel_free,
	     TP_PROTO(u64 id, u64 capacity, kuid_t user), TP_ARGS(id, capacity, user));

TRACE_EVENT(bslice_send,
	    TP_PROTO(u64 id, u64 badge, u64 tag, u64 len, u32 attached),
	    TP_ARGS(id, badge, tag, len, attached),
	    TP_STRUCT__entry(__field(u64, id)
			     __field(u64, badge)
			     __field(u64, tag)
			     __field(u64, len)
			     __field(u32, attached)),
	    TP_fast_assign(__entry->id = id;
			   __entry->badge = badge;
			   __entry->tag = tag;
			   __entry->len = len;
			   __entry->attached = attached;),
	    TP_printk("channel=%llu badge=%llu tag=%llu len=%llu attached=%u",
		      __entry->id, __entry->badge, __entry->tag, __entry->len,
		      __entry->attached));

TRACE_EVENT(bslice_wait,
	    TP_PROTO(u64 id, u64 badge, const char *what, bool nowait),
	    TP_ARGS(id, badge, what, nowait),
	    TP_STRUCT__entry(__field(u64, id)
			     __field(u64, badge)
			     __array(char, what, 8)
			     __field(bool, nowait)),
	    TP_fast_assign(__entry->id = id;
			   __entry->badge = badge;
			   strscpy(__entry->what, what, sizeof(__entry->what));
			   __entry->nowait = nowait;),
	    TP_printk("channel=%llu badge=%llu for=%s nowait=%d", __entry->id,
		      __entry->badge, __entry->what, __entry->nowait));

TRACE_EVENT(bslice_refuse,
	    TP_PROTO(u64 id, u64 badge, int err), TP_ARGS(id, badge, err),
	    TP_STRUCT__entry(__field(u64, id)
			     __field(u64, badge)
			     __field(int, err)),
	    TP_fast_assign(__entry->id = id;
			   __entry->badge = badge;
			   __entry->err = err;),
	    TP_printk("channel=%llu badge=%llu error=%d", __entry->id,
		      __entry->badge, -__entry->err));
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
