/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * kmod/channel/ring.c, function for function. Room is counted in quarters of the ring.
 * A message takes one or two, as a real one takes at most half.
 */
#define CAPACITY 4
#define NONE 255

/* A handle and its copies share a ticket. A sender that sleeps has its own. */
#define KEPT(handle) (handle)
#define OWN(sender) (SENDERS + sender)
#define HAS_TASK(ticket) (ticket >= SENDERS)
#define TICKETS (2 * SENDERS)

/* struct bslice_cursor */
byte sent, received, released, notify_at = NONE;

/* struct bslice_ring, and its tickets */
byte head, tail, reserved;
bool ring_locked, closed;
byte queue[TICKETS], queue_len;
byte size[TICKETS] = 1;
bool queued[TICKETS], ready[TICKETS];

/* Task states, wait queues, and epoll's ready lists. */
bool sender_asleep[SENDERS], sender_polls[SENDERS], sender_event[SENDERS];
bool reader_waits, reader_woken;

/* What review_tickets() returned, for the holder of the lock. */
byte next = NONE;

/* These are no part of the state, so each lives within one d_step. */
hidden byte place, each, other, room, wanted, needed, idle, was_ready, behind;

inline wake_pollers()
{
	for (each : 0 .. SENDERS - 1) { sender_event[each] = sender_polls[each] };
	skip
}

inline wake_reader()
{
	PREEMPT;
	reader_woken = reader_woken || reader_waits
}

inline dequeue_ticket(ticket)
{
	behind = false;
	for (each : 0 .. TICKETS - 2) {
		behind = behind || queue[each] == ticket;
		queue[each] = queue[each + behind]
	};
	queue_len--;
	queued[ticket] = false;
	reserved = reserved - size[ticket]
}

inline enqueue_ticket(ticket, units)
{
	if
	:: queued[ticket] -> reserved = reserved - size[ticket]
	:: else -> queue[queue_len] = ticket; queue_len++; queued[ticket] = true
	fi;
	reserved = reserved + units;
	size[ticket] = units;
	ready[ticket] = true
}

inline review_tickets()
{
	room = tail + CAPACITY - head;
	idle = (received == head || tail == head) && fault != NO_WAIVER;
	next = NONE;
	wanted = 0;
	for (place : 0 .. queue_len - 1) {
		other = queue[place];
		was_ready = ready[other];
		wanted = wanted + size[other];
		needed = (idle -> size[other] : wanted);
		ready[other] = needed <= room;
		if
		:: !ready[other] ->
			needed = tail + needed - room;
			next = (needed < next -> needed : next);
			next = (head < next -> head : next)
		:: ready[other] && !was_ready && HAS_TASK(other) ->
			sender_asleep[other - SENDERS] = false
		:: ready[other] && !was_ready && !HAS_TASK(other) -> wake_pollers()
		:: else
		fi
	};
	skip
}

inline update_locked()
{
	tail = released;
	do
	:: !queue_len -> notify_at = NONE; break
	:: else ->
		PREEMPT;
		d_step { review_tickets() };
		PREEMPT;
		notify_at = next;
		if
		:: next == NONE || fault == NO_RELEASED_RECHECK -> break
		:: else -> PREEMPT
		fi;
		if
		:: released >= next && released > tail -> tail = released
		:: else -> break
		fi
	od;
	next = NONE
}

inline ring_update()
{
	lock(ring_locked);
	update_locked();
	ring_locked = false
}

inline ring_close()
{
	lock(ring_locked);
	d_step {
		closed = true;
		for (place : 0 .. queue_len - 1) {
			other = queue[place];
			ready[other] = true;
			if
			:: HAS_TASK(other) -> sender_asleep[other - SENDERS] = false
			:: else
			fi
		};
		ring_locked = false
	};
	PREEMPT;
	d_step { wake_pollers() }
}

inline evict_absent(ticket)
{
	wanted = size[ticket];
	place = 0;
	do
	:: queue[place] == ticket -> break
	:: else -> wanted = wanted + size[queue[place]]; place++
	od;
	place = 0;
	do
	:: wanted <= tail + CAPACITY - head || queue[place] == ticket -> break
	:: else ->
		other = queue[place];
		if
		:: ready[other] && !HAS_TASK(other) -> dequeue_ticket(other); wake_pollers()
		:: else -> place++
		fi
	od;
	skip
}

inline ring_admit(ticket, units, result)
{
	lock(ring_locked);
	if
	:: closed -> result = EPIPE
	:: else ->
		enqueue_ticket(ticket, units);
		update_locked();
		if
		:: ready[ticket] -> result = OK; d_step { evict_absent(ticket) }
		:: else -> result = EAGAIN
		fi
	fi;
	ring_locked = false
}

inline ring_poll_room(ticket, result)
{
	lock(ring_locked);
	if
	:: closed -> result = OK
	:: !closed && queued[ticket] ->
		update_locked();
		result = (ready[ticket] -> OK : EAGAIN)
	:: else ->
		enqueue_ticket(ticket, size[ticket]);
		update_locked();
		if
		:: ready[ticket] -> result = OK; d_step { dequeue_ticket(ticket) }
		:: else -> result = EAGAIN
		fi
	fi;
	ring_locked = false
}

inline ring_leave(ticket)
{
	lock(ring_locked);
	if
	:: queued[ticket] ->
		d_step {
			dequeue_ticket(ticket);
			if
			:: !HAS_TASK(ticket) -> wake_pollers()
			:: else
			fi;
			skip
		};
		if
		:: !closed -> update_locked()
		:: else
		fi
	:: else
	fi;
	size[ticket] = 1;
	ring_locked = false
}

inline ring_hand_over(from, to)
{
	lock(ring_locked);
	d_step {
		if
		:: queued[from] && !queued[to] ->
			for (place : 0 .. queue_len - 1) {
				queue[place] = (queue[place] == from -> to : queue[place])
			};
			queued[from] = false;
			queued[to] = true;
			size[to] = size[from];
			ready[to] = ready[from];
			wake_pollers()
		:: else
		fi;
		ring_locked = false
	}
}
