/*
 * Separates the delay after a wake-up from the wait before it.
 *
 * Switch records do not say when a thread was woken. Its schedstat has all its time on a run queue,
 * and what preemptions do not explain came after wake-ups. So blocked waits are held until the next
 * reading, and then share that delay.
 */
#pragma once

#include "base/buffer.h"
#include "sample/wait_kind.h"

struct wait_sample {
	enum wait_kind kind;
	bool is_estimate;
	bool is_whole; /* one wait, from its beginning to its end */
	int cpu;
	struct words chain;
	uint64_t ended_ns, length_ns;
	uint64_t wakeups; /* in it: 0 if it goes on, and more than 1 for waits added up */
};

struct held_wait {
	struct wait_sample sample;
	struct buffer chain;	    /* what the sample's points to */
	uint64_t place;		    /* a hash of its kind and chain */
	uint64_t delay_ns, room_ns; /* its part of the delay, and how much more it may be given */
};

struct shortest_wait {
	uint64_t place, length_ns;
};

/* Of one thread. */
struct wakeups {
	void (*receive)(void *context, const struct wait_sample *sample);
	void *context;
	VEC(struct held_wait) held;
	VEC(struct shortest_wait) shortest;
	uint64_t explained_ns; /* the last reading, and the preemptions since */
	bool has_reading;      /* a new thread's is 0 */
	bool has_mean;
	uint64_t mean_delay_ns; /* of a wake-up, between the last two readings */
	uint64_t longest_preemption_ns;
	/* Of the waits that were released since the last reading. */
	uint64_t released_wakeups, released_ns, released_delay_ns;
};

/* Copies the sample, which must have a wake-up. */
void wakeups_hold(struct wakeups *wakeups, const struct wait_sample *sample);
void wakeups_add_preemption(struct wakeups *wakeups, uint64_t length_ns);
/*
 * Passes the held waits on, given the thread's delay as it was after the last of them. Waits of
 * unheld_ns in all had ended by then too, and are still to be held.
 */
void wakeups_settle(struct wakeups *wakeups, uint64_t delay_ns, uint64_t unheld_ns);
/* Passes them on without a reading, with the delay estimated from the last. */
void wakeups_release(struct wakeups *wakeups);
/* Forgets all but the receiver. */
void wakeups_clear(struct wakeups *wakeups);
