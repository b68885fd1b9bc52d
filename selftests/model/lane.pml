/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The wake-ups and the order of one lane: lane.c, drain.c, refill.c and receive.c of
 * kmod/channel/. Failures show as in channel.pml, and memory is as consistent as there.
 * All messages have one size, and a turn is one of them. The queue for room is
 * channel.pml's job, so a send by call waits only for "h", and must then find room.
 *
 * A scene is these words, with a space between them:
 *
 *   wN, eN  a reader that takes N messages, or with 0 all until end of file. It blocks,
 *           or else uses edge-triggered epoll and makes no call but a notice
 *   s...    the sender: l sends by lane, x sends garbage, k omits the notice, c sends
 *           by call, and "." closes
 *   h, hp   the ring starts full, and a thread releases it. With p it polls meanwhile
 *   n       another thread of the sender notifies
 *   p       another thread of the receiver polls, once
 *   t       another thread of the receiver may take a message with no call, and holds it
 */
#define NO_WRITTEN_RECHECK 1
#define NO_NEWS_RECHECK 2
#define NO_REFILL_MARK 3
#define NO_RELEASED_RECHECK 4
#define LOOK_IGNORES_TAKEN 5
#define NO_WAKE_AFTER_DRAIN 6
#define NO_WAKE_AT_END 7
#define NO_WAKE_FOR_ROOM 8
#define NO_DRAIN_AT_CLOSE 9
#define EARLY_NEED_NOTIFY 10
#define EARLY_END 11
#define SLEEP_IGNORES_TAKEN 12
byte fault;

mtype = { OK, EAGAIN, EPIPE };

#define CAPACITY 3
#define LANE_CAPACITY 2
#define READERS 2
#define NONE 255
#define GARBAGE 255

byte script[8], style[READERS], quota[READERS], readers, holder;
bool notifier, poller, taker;

/* The ring. With no tickets, the cursor's notify_at is refill_at. */
byte head, tail, received, released, refill_at = NONE;
bool send_locked, polled, closed;
bool waits[READERS], woken[READERS];

/* The lane, whose slots hold the numbers of its messages. */
byte written, drained, slot[LANE_CAPACITY], news;
bool need_notify = true, busy, orphan, broken, is_full, lacking;

/* The messages that the sender must see delivered, and those that reached the ring. */
byte accepted, delivered;

inline lock()
{
	d_step { !send_locked; send_locked = true }
}

inline wake_reader()
{
	d_step { woken[0] = woken[0] || waits[0]; woken[1] = woken[1] || waits[1] }
}

inline publish(number)
{
	d_step {
		assert(number == delivered && head - released < CAPACITY);
		delivered++;
		head++
	}
}

inline unpark()
{
	if
	:: !busy && !broken ->
		need_notify = need_notify && fault != EARLY_NEED_NOTIFY;
		busy = true;
		news++;
		need_notify = false;
		fresh = true
	:: else
	fi
}

inline park()
{
	d_step { need_notify = true; is_full = is_full && fault == NO_WAKE_FOR_ROOM };
	busy = false
}

inline notify_lane(wants_room)
{
	lock();
	unpark();
	is_full = is_full || (wants_room && !broken && written - drained > LANE_CAPACITY / 2);
	send_locked = false;
	if
	:: fresh -> fresh = false; wake_reader()
	:: else
	fi
}

inline move_message()
{
	if
	:: slot[drained % LANE_CAPACITY] == GARBAGE -> broken = true; park()
	:: else ->
		publish(slot[drained % LANE_CAPACITY]);
		d_step { drained++; moved = true };
		if
		:: orphan && drained == written -> park()
		:: else -> is_full = is_full && (written - drained > LANE_CAPACITY / 2 ||
					   fault == NO_WAKE_FOR_ROOM)
		fi
	fi
}

inline visit(parks)
{
	if
	:: written == drained && parks ->
		need_notify = true;
		if
		:: written == drained || fault == NO_WRITTEN_RECHECK -> park()
		:: else -> need_notify = false; found = true
		fi
	:: written != drained -> found = true
	:: else
	fi;
	if
	:: found && head - tail < CAPACITY -> found = false; move_message()
	:: found && head - tail == CAPACITY -> found = false; lacking = true
	:: else
	fi
}

inline refill(parks)
{
	if
	:: busy || refill_at != NONE ->
		lock();
		d_step { marked = refill_at != NONE; lacking = false };
		if
		:: received == head && busy -> visit((parks || polled))
		:: else
		fi;
		refill_at = (lacking -> head + 1 - CAPACITY :
			     (polled && busy && fault != NO_REFILL_MARK -> head : NONE));
		if
		:: refill_at != NONE && fault != NO_RELEASED_RECHECK ->
			d_step { tail = released; wake = tail >= refill_at && received == head }
		:: else
		fi;
		news = news + wake;
		send_locked = false;
		d_step {
			wake = wake || (marked && moved && fault != NO_WAKE_AFTER_DRAIN) ||
			       (marked && !busy && closed && fault != NO_WAKE_AT_END);
			marked = false;
			moved = false
		};
		if
		:: wake -> wake = false; wake_reader()
		:: else
		fi
	:: else
	fi
}

inline find_since(ignores_taken)
{
	err = (closed && (!busy || fault == EARLY_END) -> EPIPE : EAGAIN);
	err = (received < head ||
	       (err == EAGAIN && received != start && fault != ignores_taken) -> OK : err)
}

inline look(parks)
{
	start = received;
	refill(parks);
	find_since(LOOK_IGNORES_TAKEN)
}

inline sleep_for_message()
{
	do
	:: seen = news;
	   look(true);
	   if
	   :: err != EAGAIN -> break
	   :: else
	   fi;
	   waits[me] = true;
	   find_since(SLEEP_IGNORES_TAKEN);
	   if
	   :: err == EAGAIN && (seen == news || fault == NO_NEWS_RECHECK) -> woken[me]
	   :: else
	   fi;
	   d_step { waits[me] = false; woken[me] = false };
	   if
	   :: err != EAGAIN -> break
	   :: else
	   fi
	od;
	seen = 0
}

/* The second half of a release. */
inline notify_if_asked()
{
	if
	:: released >= refill_at ->
		tail = released;
		refill(false)
	:: else
	fi
}

proctype reader(byte me)
{
	bool found, moved, marked, wake, got, was_last;
	byte seen, start;
	mtype err;

	do
	/* One that uses epoll may see that the ring is empty before it releases. */
	:: d_step {
		got = received < head && !was_last;
		received = received + got;
		was_last = got && style[me] == 'e' && received == head
	   };
	   if
	   :: got ->
		released = received;
		notify_if_asked();
		if
		:: quota[me] == 1 -> break
		:: else -> quota[me] = (quota[me] -> quota[me] - 1 : 0)
		fi
	   :: !got && style[me] == 'w' -> tail = released; sleep_for_message()
	   :: !got && style[me] == 'e' ->
		/* While a message is held, it has to call before it sleeps. */
		if
		:: taker && released != received -> tail = released; look(false)
		:: else -> err = EAGAIN
		fi;
		/* epoll calls ->poll only after a wake-up. */
		do
		:: err == EAGAIN ->
		   d_step { woken[me]; woken[me] = false };
		   tail = released;
		   look(false)
		:: else -> break
		od
	   fi;
	   if
	   :: err == EPIPE && !quota[me] -> assert(delivered == accepted); break
	   :: err == EPIPE && quota[me] -> false
	   :: else -> err = 0; start = 0
	   fi
	od
}

proctype releaser()
{
	bool found, moved, marked, wake;
	byte start;
	mtype err;

	released = received;
	if
	:: holder == 'p' -> tail = released; look(false)
	:: else
	fi;
	notify_if_asked()
}

proctype other_poller()
{
	bool found, moved, marked, wake;
	byte start;
	mtype err;

	tail = released;
	look(false)
}

proctype other_taker()
{
end:	d_step { received < head; received++ }
}

proctype other_thread()
{
	bool fresh;

	notify_lane(false)
}

proctype sender()
{
	bool fresh, moved, spoilt;
	byte at;

	do
	:: script[at] == 'c' ->
		d_step { !holder || released; tail = released };
		if
		:: busy ->
			lock();
			do
			:: busy && drained != written -> move_message()
			:: else -> break
			od;
			send_locked = false
		:: else
		fi;
		lock();
		publish(accepted);
		send_locked = false;
		wake_reader();
		d_step { accepted++; at++; moved = false }
	:: script[at] == '.' ->
		lock();
		orphan = true;
		if
		:: written != drained && fault != NO_DRAIN_AT_CLOSE -> unpark()
		:: written == drained && busy -> park()
		:: else
		fi;
		send_locked = false;
		closed = true;
		wake_reader();
		break
	:: script[at] > 'c' ->
		do
		:: written - drained < LANE_CAPACITY ->
			d_step {
				spoilt = spoilt || script[at] == 'x';
				slot[written % LANE_CAPACITY] = (spoilt -> GARBAGE : accepted);
				accepted = accepted + !spoilt;
				written++
			};
			if
			:: need_notify && script[at] != 'k' -> notify_lane(false)
			:: else
			fi;
			break
		:: written - drained == LANE_CAPACITY && broken -> break
		:: else -> notify_lane(true); !is_full
		od;
		at++
	:: else -> break
	od
}

init
{
	byte n;

	atomic {
		c_code {
			const char *scene = getenv("SCENE");

			now.fault = atoi(getenv("FAULT"));
			for (; *scene; scene += strspn(scene, " ")) {
				size_t len = strcspn(scene, " ");

				if (*scene == 's')
					memcpy(now.script, scene + 1, len - 1);
				if (*scene == 'h')
					now.holder = scene[len - 1];
				if (*scene == 'n')
					now.notifier = 1;
				if (*scene == 'p')
					now.poller = 1;
				if (*scene == 't')
					now.taker = 1;
				if (*scene == 'w' || *scene == 'e') {
					now.style[now.readers] = scene[0];
					now.quota[now.readers++] = scene[1] - '0';
				}
				scene += len;
			}
		};
		for (n : 0 .. readers - 1) {
			waits[n] = style[n] == 'e';
			woken[n] = waits[n];
			polled = polled || waits[n];
			run reader(n)
		};
		if
		:: holder -> head = CAPACITY; received = CAPACITY; run releaser()
		:: else
		fi;
		if
		:: notifier -> run other_thread()
		:: else
		fi;
		if
		:: poller -> run other_poller()
		:: else
		fi;
		if
		:: taker -> run other_taker()
		:: else
		fi;
		run sender()
	}
}
