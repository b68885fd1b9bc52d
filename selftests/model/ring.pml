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

/* struct bslice_ring, and its tickets. The queue is the list of waiting ones. */
byte head, tail, reserved, promised, granted_tasks;
bool ring_locked, closed;
byte queue[TICKETS], queue_len;
byte size[TICKETS] = 1;
bool queued[TICKETS], granted[TICKETS], ready[TICKETS];

#define FREE_ROOM (tail + CAPACITY - head)
#define ORDER_IS_WAIVED \
	(!granted_tasks && (tail == head || received == head) && fault != NO_WAIVER)

/* Task states, wait queues, and epoll's ready lists. */
bool sender_asleep[SENDERS], sender_polls[SENDERS], sender_event[SENDERS];
bool reader_waits, reader_woken;

/* What review_tickets() returned, for the holder of the lock. */
byte next = NONE;

/* These are no part of the state, so each lives within one d_step. */
hidden byte place, each, other, lack, behind, unready;

inline wake_pollers(ticket)
{
	for (each : 0 .. SENDERS - 1) {
		sender_event[each] = sender_event[each] ||
				     (sender_polls[each] && KEPT(handle[each]) == ticket)
	};
	skip
}

inline wake_reader()
{
	PREEMPT;
	reader_woken = reader_woken || reader_waits
}

inline leave_queue(ticket)
{
	behind = false;
	for (each : 0 .. TICKETS - 2) {
		behind = behind || queue[each] == ticket;
		queue[each] = queue[each + behind]
	};
	queue_len--
}

inline make_ready(ticket)
{
	if
	:: !ready[ticket] && HAS_TASK(ticket) -> sender_asleep[ticket - SENDERS] = false
	:: !ready[ticket] && !HAS_TASK(ticket) -> wake_pollers(ticket)
	:: else
	fi;
	ready[ticket] = true
}

inline grant_ticket(ticket)
{
	leave_queue(ticket);
	promised = promised + size[ticket];
	granted_tasks = granted_tasks + HAS_TASK(ticket);
	granted[ticket] = true;
	make_ready(ticket)
}

inline recall_ticket(ticket)
{
	if
	:: granted[ticket] ->
		for (each : 1 .. TICKETS - 1) { queue[TICKETS - each] = queue[TICKETS - each - 1] };
		queue[0] = ticket;
		queue_len++;
		promised = promised - size[ticket];
		granted_tasks = granted_tasks - HAS_TASK(ticket);
		granted[ticket] = false
	:: else
	fi;
	ready[ticket] = false
}

inline dequeue_ticket(ticket)
{
	recall_ticket(ticket);
	leave_queue(ticket);
	queued[ticket] = false;
	reserved = reserved - size[ticket]
}

inline enqueue_ticket(ticket, units)
{
	d_step {
		if
		:: queued[ticket] -> reserved = reserved - size[ticket]
		:: else -> queue[queue_len] = ticket; queue_len++; queued[ticket] = true
		fi;
		recall_ticket(ticket);
		reserved = reserved + units;
		size[ticket] = units
	}
}

inline review_tickets()
{
	do
	:: queue_len && promised + size[queue[0]] <= FREE_ROOM ->
		other = queue[0];
		grant_ticket(other)
	:: else -> break
	od;
	lack = (queue_len -> promised + size[queue[0]] - FREE_ROOM : NONE);
	unready = false;
	for (place : 0 .. queue_len - 1) {
		other = queue[place];
		if
		:: ready[other] || !ORDER_IS_WAIVED
		:: !ready[other] && ORDER_IS_WAIVED && size[other] <= FREE_ROOM -> make_ready(other)
		:: else -> lack = (size[other] - FREE_ROOM < lack -> size[other] - FREE_ROOM : lack)
		fi;
		unready = unready || !ready[other]
	};
	next = (!unready -> NONE : (tail + lack < head -> tail + lack : head))
}

inline update_locked()
{
	tail = released;
	if
	:: !queue_len -> notify_at = NONE
	:: else ->
		PREEMPT;
		d_step { review_tickets() };
		PREEMPT;
		notify_at = next;
		if
		:: next == NONE || fault == NO_RELEASED_RECHECK -> next = NONE
		:: else -> PREEMPT
		fi;
		if
		:: next != NONE && released >= next && released > tail ->
			tail = released;
			PREEMPT;
			notify_at = tail;
			PREEMPT;
			tail = released;
			PREEMPT;
			d_step { review_tickets() }
		:: else
		fi
	fi;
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
			make_ready(other)
		};
		ring_locked = false
	};
	PREEMPT;
	d_step {
		for (each : 0 .. SENDERS - 1) { sender_event[each] = sender_polls[each] };
		skip
	}
}

inline evict_absent(ticket)
{
	for (other : 0 .. SENDERS - 1) {
		if
		:: granted[KEPT(other)] -> dequeue_ticket(KEPT(other))
		:: else
		fi
	};
	place = 0;
	do
	:: queue[place] == ticket -> break
	:: else ->
		other = queue[place];
		if
		:: ready[other] && !HAS_TASK(other) -> dequeue_ticket(other)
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
		:: granted[ticket] -> result = OK
		:: ready[ticket] && !granted[ticket] -> result = OK; d_step { evict_absent(ticket) }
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
	:: else ->
		update_locked();
		PREEMPT;
		if
		:: granted[ticket] || FREE_ROOM >= size[ticket] + (ORDER_IS_WAIVED -> 0 : reserved) ->
			result = OK
		:: else ->
			enqueue_ticket(ticket, size[ticket]);
			update_locked();
			result = (ready[ticket] -> OK : EAGAIN)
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
			wake_pollers(ticket)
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
	if
	:: !closed && queued[from] && !queued[to] ->
		d_step {
			recall_ticket(from);
			for (place : 0 .. queue_len - 1) {
				queue[place] = (queue[place] == from -> to : queue[place])
			};
			queued[from] = false;
			queued[to] = true;
			size[to] = size[from];
			wake_pollers(from)
		};
		update_locked()
	:: else
	fi;
	ring_locked = false
}
