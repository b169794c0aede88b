#include "sample/wakeups.h"

#include <sys/param.h>

#include "base/table.h"
#include "base/units.h"

/* Every wake-up takes some microseconds. Under this part of the waits, that gets no stack. */
#define NOTABLE_PCT 1
/* Each is searched for in turn, and a thread seldom waits in more. */
#define PLACES_MAX 64

/* How long the wait would have been without any delay, going by the shortest at its place. */
static uint64_t undelayed_length(struct wakeups *wakeups, uint64_t place,
				 const struct wait_sample *sample)
{
	vec_foreach (known, &wakeups->shortest) {
		if (known->place != place)
			continue;
		if (sample->is_whole)
			known->length_ns = MIN(known->length_ns, sample->length_ns);
		return known->length_ns * sample->wakeups;
	}
	if (sample->is_whole && wakeups->shortest.count < PLACES_MAX)
		vec_push(&wakeups->shortest, (struct shortest_wait){ place, sample->length_ns });
	return 0;
}

void wakeups_hold(struct wakeups *wakeups, const struct wait_sample *sample)
{
	struct held_wait held = { .sample = *sample, .place = sample->kind };

	if (sample->chain.count) {
		buffer_add(&held.chain, sample->chain.bytes,
			   sample->chain.count * sizeof(uint64_t));
		held.place += hash_bytes(held.chain.items, held.chain.count);
	}
	held.sample.chain.bytes = (const unsigned char *)held.chain.items;
	held.room_ns = excess(sample->length_ns, undelayed_length(wakeups, held.place, sample));
	vec_push(&wakeups->held, held);
}

/* If the delay may belong to another place, as much of the rest is in doubt as well. */
static void divide(struct wait_sample sample, uint64_t delay_ns, bool is_estimate,
		   wait_receiver *receive, void *context)
{
	uint64_t blocked_ns = sample.length_ns - delay_ns;
	uint64_t doubtful_ns = is_estimate && !sample.is_estimate ? MIN(blocked_ns, delay_ns) : 0;

	sample.ended_ns -= delay_ns + doubtful_ns;
	sample.length_ns = blocked_ns - doubtful_ns;
	receive(context, &sample);

	sample.is_estimate |= is_estimate;
	sample.ended_ns += doubtful_ns;
	sample.length_ns = doubtful_ns;
	receive(context, &sample);

	sample.kind = WAIT_RUNNABLE;
	sample.ended_ns += delay_ns;
	sample.length_ns = delay_ns;
	receive(context, &sample);
}

static int compare_room(const void *first, const void *second)
{
	const struct held_wait *a = first, *b = second;

	return ORDER(a->room_ns / a->sample.wakeups, b->room_ns / b->sample.wakeups);
}

/* Gives each wake-up an equal part, as far as its wait has room. Returns what is left. */
static uint64_t share(struct wakeups *wakeups, uint64_t delay_ns)
{
	uint64_t count = 0;

	vec_foreach (held, &wakeups->held)
		count += held->sample.wakeups;
	vec_sort(&wakeups->held, compare_room);
	vec_foreach (held, &wakeups->held) {
		uint64_t part_ns = MIN(held->room_ns, delay_ns / count * held->sample.wakeups);

		held->delay_ns += part_ns;
		held->room_ns = held->sample.length_ns - held->delay_ns;
		delay_ns -= part_ns;
		count -= held->sample.wakeups;
	}
	return delay_ns;
}

void wakeups_release(struct wakeups *wakeups, wait_receiver *receive, void *context)
{
	bool has_several_places = false;

	vec_foreach (held, &wakeups->held)
		has_several_places |= held->place != wakeups->held.items[0].place;
	vec_foreach (held, &wakeups->held) {
		divide(held->sample, held->delay_ns, has_several_places, receive, context);
		vec_free(&held->chain);
	}
	vec_free(&wakeups->held);
}

void wakeups_settle(struct wakeups *wakeups, uint64_t delay_ns, wait_receiver *receive,
		    void *context)
{
	uint64_t unexplained_ns = excess(delay_ns, wakeups->explained_ns), length_ns = 0;

	vec_foreach (held, &wakeups->held)
		length_ns += held->sample.length_ns;
	/* First to the waits that were longer than usual, and the rest to all. */
	if (wakeups->has_reading && unexplained_ns > length_ns / 100 * NOTABLE_PCT)
		share(wakeups, share(wakeups, unexplained_ns));
	wakeups_release(wakeups, receive, context);
	wakeups->explained_ns = delay_ns;
	wakeups->has_reading = true;
}

void wakeups_deinit(struct wakeups *wakeups)
{
	vec_foreach (held, &wakeups->held)
		vec_free(&held->chain);
	vec_free(&wakeups->held);
	vec_free(&wakeups->shortest);
}
