/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The wake-ups of a channel: send.c, receive.c and channel.c of kmod/channel/, and the
 * programs at both ends. "check" sets the scene through the environment.
 *
 * A lost wake-up shows as a state in which some process can never go on. The
 * assertions say that no unreleased room is written, that nothing is read before it is
 * written, and that end of file comes after the last message.
 *
 * Memory is sequentially consistent here, so this does not check that the barriers of
 * ring.h are there. Attachments, batches, signals, page faults and a hostile cursor
 * are left out.
 */
mtype = { OK, EAGAIN, EPIPE, ETIMEDOUT };

/* Mistakes that can be planted, to show that the model would find them. */
#define NO_RELEASED_RECHECK 1
#define NO_TICKET_RECHECK 2
#define NO_MESSAGE_RECHECK 3
#define EARLY_NOTIFY_AT 4
#define NO_WAIVER 5
byte fault;

#define SENDERS 3

/*
 * Each process is one atomic block, which lets others run only when it blocks. It does
 * so at PREEMPT, which stands between any two of its accesses that race with another
 * process. Steps in between could not be told apart, and would multiply the states.
 */
bool preempted;
#define PREEMPT preempted = true; !preempted

active proctype scheduler()
{
end:	do
	:: d_step { preempted; preempted = false }
	od
}

inline lock(held)
{
	PREEMPT && !held;
	held = true
}

#include "ring.pml"

/* What a sender does when there is no room. */
#define BLOCKS 'b'
#define TIMES_OUT 't' /* It blocks, but may time out once and call again. */
#define POLLS 'p' /* With poll(2), or with edge-triggered epoll. */
#define STAYS_AWAY 'a' /* It keeps its handle, and never comes back. */

/* How the receiver waits. */
#define WAITS 'w'
#define EPOLLS 'e'
#define SPINS 's' /* It only watches sent, so only notify_at can tell the module. */
#define CLOSES 'c' /* It waits, and may close its end at any message. */

#define SCRIPT 6
byte style[SENDERS], handle[SENDERS], script[SENDERS * SCRIPT], receiver_style;
bool head_start[SENDERS];

bool send_locked;
byte copies[SENDERS], open_handles, busy_senders;
/* The size of the record at each place, or 0 where there is none. */
byte record[CAPACITY];

inline try_send(ticket)
{
	lock(send_locked);
	/* Forgetting older events only takes wake-ups away. */
	sender_event[me] = false;
	seen_tail = tail;
	PREEMPT;
	if
	:: !closed && head - seen_tail + reserved + units <= CAPACITY -> seen_tail = 0; err = OK
	:: else -> seen_tail = 0; ring_admit(ticket, units, err)
	fi;
	if
	:: err == OK ->
		assert(head + units - released <= CAPACITY);
		PREEMPT;
		record[head % CAPACITY] = units;
		head = head + units;
		PREEMPT;
		sent = head
	:: else
	fi;
	send_locked = false
}

inline await_ticket()
{
	PREEMPT;
	sender_asleep[me] = true;
	do
	:: ready[OWN(me)] && fault != NO_TICKET_RECHECK -> err = OK; break
	:: else ->
		if
		:: !sender_asleep[me] && ready[OWN(me)] -> err = OK; break
		:: !sender_asleep[me] && !ready[OWN(me)] -> sender_asleep[me] = true
		:: way == TIMES_OUT -> way = BLOCKS; err = ETIMEDOUT; break
		fi
	od;
	sender_asleep[me] = false
}

inline sleep_and_send()
{
	ring_hand_over(kept, OWN(me));
	do
	:: try_send(OWN(me));
	   if
	   :: err != EAGAIN -> break
	   :: else -> await_ticket()
	   fi;
	   if
	   :: err == ETIMEDOUT -> ring_hand_over(OWN(me), kept); break
	   :: else
	   fi
	od;
	ring_leave(OWN(me))
}

inline send_when_room()
{
	try_send(kept);
	if
	:: err == EAGAIN && (way == BLOCKS || way == TIMES_OUT) -> sleep_and_send()
	:: err != EAGAIN ->
		PREEMPT;
		if
		:: queued[kept] || size[kept] != 1 -> ring_leave(kept)
		:: else
		fi
	:: else
	fi;
	if
	:: err == OK -> wake_reader()
	:: else
	fi
}

/* epoll calls ->poll only after a wake-up. poll(2) calls it first, too. */
inline poll_for_room()
{
	if
	:: sender_event[me] = true
	:: skip
	fi;
	do
	:: err == EAGAIN ->
		sender_event[me];
		sender_event[me] = false;
		ring_poll_room(kept, err)
	:: else -> break
	od
}

inline close_sender()
{
	PREEMPT;
	open_handles--;
	if
	:: !open_handles -> wake_reader()
	:: else
	fi;
	copies[kept]--;
	if
	:: !copies[kept] -> ring_leave(kept)
	:: else
	fi
}

proctype sender(byte me; byte kept; byte way)
{
	byte at = me * SCRIPT, units, seen_tail;
	mtype err = OK;

	atomic {
		do
		:: err == OK && script[at] > '.' ->
			if
			:: script[at] != '2' -> units = 1
			:: script[at] != '1' -> units = 2
			fi;
			at++;
			sender_polls[me] = way == POLLS;
			do
			:: send_when_room();
			   if
			   :: err == EAGAIN && way == POLLS -> poll_for_room()
			   :: err == ETIMEDOUT
			   :: else -> break
			   fi
			od;
			units = 0;
			sender_polls[me] = false;
			sender_event[me] = false
		:: else -> break
		od;
		busy_senders--;

		if
		:: script[at] == '.' -> close_sender()
		/* Closing wakes the others, and so could hide a lost wake-up. */
		:: script[at] != '.' && !busy_senders && (received == head || closed) ->
			open_handles--;
			reader_woken = reader_woken || (reader_waits && !open_handles)
		fi
	}
}

inline find_message()
{
	PREEMPT;
	err = (open_handles -> EAGAIN : EPIPE);
	PREEMPT;
	err = (received < head -> OK : err)
}

inline channel_wait()
{
	ring_update();
	find_message();
	do
	:: err != EAGAIN -> break
	:: err == EAGAIN && way != EPOLLS ->
		PREEMPT;
		reader_waits = true;
		if
		:: fault != NO_MESSAGE_RECHECK -> find_message()
		:: else
		fi;
		if
		:: err == EAGAIN -> reader_woken; find_message()
		:: else
		fi;
		reader_waits = false;
		reader_woken = false
	/* bslice_channel_poll_messages(), which epoll calls after a wake-up. */
	:: err == EAGAIN && way == EPOLLS && reader_woken ->
		reader_woken = false;
		ring_update();
		find_message()
	od
}

inline release()
{
	notify = received >= notify_at && fault == EARLY_NOTIFY_AT;
	PREEMPT;
	d_step {
		for (place : released .. received - 1) { record[place % CAPACITY] = 0 };
		released = received
	};
	PREEMPT;
	if
	:: (fault == EARLY_NOTIFY_AT -> notify : released >= notify_at) ->
		notify = false;
		ring_update()
	:: else
	fi
}

proctype receiver(byte way)
{
	bool notify;
	mtype err = OK;

	atomic {
		do
		:: PREEMPT;
		   if
		   :: received < sent ->
			assert(record[received % CAPACITY]);
			received = received + record[received % CAPACITY];
			/* It may release in batches, and keep half of the ring while it waits. */
			if
			:: release()
			:: received < sent || (received - released <= CAPACITY / 2 && way != SPINS)
			fi
		   :: received == sent && way != SPINS ->
			channel_wait();
			if
			:: err == EPIPE -> assert(received == head && !busy_senders); break
			/* head is stored before sent, so the program has to look again. */
			:: else -> received < sent
			fi
		   :: received == sent && way == SPINS && !open_handles -> break
		   :: way == CLOSES ->
			lock(send_locked);
			ring_close();
			send_locked = false;
			break
		   fi
		od
	}
}

/* "check" says how a scene is written. */
init
{
	byte n, count;

	atomic {
		c_code {
			const char *scene = getenv("SCENE");

			now.fault = atoi(getenv("FAULT"));
			now.receiver_style = *scene++;
			for (; *scene > ' '; scene++) {
				now.record[now.head] = *scene - '0';
				now.sent = now.head += *scene - '0';
			}
			while (*scene == ' ') {
				int sender = now.busy_senders++, at = sender * SCRIPT;

				now.style[sender] = *++scene;
				now.handle[sender] = *++scene - 'A';
				while (*++scene > ' ' && *scene != ';')
					now.script[at++] = *scene;
				now.head_start[sender] = *scene == ';';
				scene += now.head_start[sender];
			}
		};
		count = busy_senders;
		open_handles = count;
		for (n : 0 .. count - 1) { copies[handle[n]]++ };
		for (n : 0 .. count - 1) {
			run sender(n, KEPT(handle[n]), style[n]);
			!head_start[n] || timeout
		};
		reader_waits = receiver_style == EPOLLS;
		run receiver(receiver_style)
	}
}
