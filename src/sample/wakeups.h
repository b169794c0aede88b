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

/* Of one thread. Zeroed, it knows of no reading. */
struct wakeups {
	VEC(struct held_wait) held;
	VEC(struct shortest_wait) shortest;
	uint64_t explained_ns; /* the last reading, and the preemptions since */
	bool has_reading;
};

typedef void wait_receiver(void *context, const struct wait_sample *sample);

/* Copies the sample, which must have a wake-up. */
void wakeups_hold(struct wakeups *wakeups, const struct wait_sample *sample);
/* Takes the thread's delay as it was after the last held wait, and passes all of them on. */
void wakeups_settle(struct wakeups *wakeups, uint64_t delay_ns, wait_receiver *receive,
		    void *context);
/* Passes the held waits on as they are. */
void wakeups_release(struct wakeups *wakeups, wait_receiver *receive, void *context);
void wakeups_deinit(struct wakeups *wakeups);
