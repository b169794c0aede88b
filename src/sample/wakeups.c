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

void wakeups_add_preemption(struct wakeups *wakeups, uint64_t length_ns)
{
	wakeups->explained_ns += length_ns;
	wakeups->longest_preemption_ns = MAX(wakeups->longest_preemption_ns, length_ns);
}

static bool is_notable(uint64_t part_ns, uint64_t whole_ns)
{
	return part_ns > whole_ns / 100 * NOTABLE_PCT;
}

/* As up to three samples: blocked, blocked by estimate, and runnable. */
static void pass_on(const struct wakeups *wakeups, const struct held_wait *held, uint64_t doubt_ns)
{
	struct wait_sample sample = held->sample;
	uint64_t blocked_ns = sample.length_ns - held->delay_ns;
	uint64_t estimated_ns = sample.is_estimate ? 0 : MIN(blocked_ns, doubt_ns);

	sample.ended_ns -= held->delay_ns + estimated_ns;
	sample.length_ns = blocked_ns - estimated_ns;
	wakeups->receive(wakeups->context, &sample);

	sample.is_estimate |= doubt_ns > 0;
	sample.ended_ns += estimated_ns;
	sample.length_ns = estimated_ns;
	wakeups->receive(wakeups->context, &sample);

	sample.kind = WAIT_RUNNABLE;
	sample.ended_ns += held->delay_ns;
	sample.length_ns = held->delay_ns;
	wakeups->receive(wakeups->context, &sample);
}

static void drop_held(struct wakeups *wakeups)
{
	vec_foreach (held, &wakeups->held)
		vec_free(&held->chain);
	vec_free(&wakeups->held);
}

static int compare_room(const void *first, const void *second)
{
	const struct held_wait *a = first, *b = second;

	return ORDER(a->room_ns / a->sample.wakeups, b->room_ns / b->sample.wakeups);
}

/* Gives each wake-up an equal part, as far as its wait has room. Returns what is left. */
static uint64_t fill(struct wakeups *wakeups, uint64_t delay_ns)
{
	uint64_t count = 0;

	vec_foreach (held, &wakeups->held)
		count += held->sample.wakeups;
	vec_sort(&wakeups->held, compare_room);
	for (struct held_wait *held = wakeups->held.items; count; held++) {
		uint64_t part_ns = MIN(held->room_ns, delay_ns / count * held->sample.wakeups);

		held->delay_ns += part_ns;
		held->room_ns = held->sample.length_ns - held->delay_ns;
		delay_ns -= part_ns;
		count -= held->sample.wakeups;
	}
	return delay_ns;
}

/* First among the waits that were longer than usual, then among all. Returns what is left. */
static uint64_t share(struct wakeups *wakeups, uint64_t delay_ns)
{
	return delay_ns ? fill(wakeups, fill(wakeups, delay_ns)) : 0;
}

void wakeups_settle(struct wakeups *wakeups, uint64_t delay_ns, uint64_t unheld_ns)
{
	uint64_t woken_ns = wakeups->has_reading ? excess(delay_ns, wakeups->explained_ns) : 0;
	uint64_t count = wakeups->released_wakeups, length_ns = wakeups->released_ns;
	bool is_estimate = count > 0;

	vec_foreach (held, &wakeups->held) {
		count += held->sample.wakeups;
		length_ns += held->sample.length_ns;
		is_estimate |= held->place != wakeups->held.items[0].place;
	}
	if (!is_notable(woken_ns, length_ns))
		woken_ns = 0;
	if (wakeups->has_reading && count) {
		wakeups->mean_delay_ns = MIN(woken_ns, length_ns) / count;
		wakeups->has_mean = true;
	}

	uint64_t left_ns = share(wakeups, excess(woken_ns, wakeups->released_delay_ns));

	vec_foreach (held, &wakeups->held)
		pass_on(wakeups, held, is_estimate ? held->delay_ns : 0);
	drop_held(wakeups);
	wakeups->explained_ns = delay_ns - MIN(left_ns, unheld_ns);
	wakeups->has_reading = true;
	wakeups->released_wakeups = wakeups->released_ns = wakeups->released_delay_ns = 0;
}

void wakeups_release(struct wakeups *wakeups)
{
	uint64_t count = 0;

	vec_foreach (held, &wakeups->held)
		count += held->sample.wakeups;
	share(wakeups, wakeups->mean_delay_ns * count);
	vec_foreach (held, &wakeups->held) {
		const struct wait_sample *sample = &held->sample;
		/* With nothing to go by, a wake-up may have waited as long as a preemption did. */
		uint64_t doubt_ns = wakeups->has_mean
					    ? held->delay_ns
					    : wakeups->longest_preemption_ns * sample->wakeups;

		pass_on(wakeups, held,
			held->delay_ns || is_notable(doubt_ns, sample->length_ns) ? doubt_ns : 0);
		wakeups->released_ns += sample->length_ns;
		wakeups->released_delay_ns += held->delay_ns;
	}
	wakeups->released_wakeups += count;
	drop_held(wakeups);
}

void wakeups_clear(struct wakeups *wakeups)
{
	drop_held(wakeups);
	vec_free(&wakeups->shortest);
	*wakeups = (struct wakeups){ .receive = wakeups->receive, .context = wakeups->context };
}
