#include "tui/overview.h"

#include <sys/param.h>

#include "base/units.h"

#define OVERVIEW_BUDGET ((size_t)8 << 20)
#define MINUTE (60 * NS_PER_S)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

/* clang-format off */
static const uint64_t round_steps[] = {
	10 * NS_PER_MS, 50 * NS_PER_MS, 200 * NS_PER_MS, NS_PER_S, 5 * NS_PER_S, 15 * NS_PER_S,
	MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 3 * HOUR, 12 * HOUR, 2 * DAY,
};
/* clang-format on */

uint64_t step_at_least(uint64_t ns)
{
	uint64_t step_ns = 0;

	for (size_t i = 0; step_ns < MAX(1, ns); i++)
		step_ns = i < ARRAY_SIZE(round_steps) ? round_steps[i]
						      : saturating_add(step_ns, step_ns);
	return step_ns;
}

uint64_t step_below(uint64_t ns)
{
	uint64_t step_ns = round_steps[0];

	while (step_at_least(step_ns + 1) < ns)
		step_ns = step_at_least(step_ns + 1);
	return step_ns;
}

static struct demand demand_of(struct time_range range)
{
	return (struct demand){ .scopes = SCOPE_BIT(SCOPE_ALL),
				.focus = identity_of(SCOPE_ALL),
				.range = range };
}

struct error *overview_find_first(struct feeds *feeds, struct time_range range,
				  struct time_range *out)
{
	struct demand demand = demand_of(range);
	CLEANUP(frame_unref) struct frame *frame = NULL;

	TRY(feeds->source->ops->configure(feeds->source, &demand));
	TRY(feeds->source->ops->read(feeds->source, &frame));
	*out = frame ? frame_span(frame) : range;
	return NULL;
}

static bool has_interval(struct feeds *feeds, struct time_range range)
{
	CLEANUP(error_free) struct error *error = overview_find_first(feeds, range, &range);

	return !error;
}

/* A recording is read only forwards, so this bisects. */
bool overview_find_before(struct feeds *feeds, uint64_t limit_ns, uint64_t *out_ns)
{
	uint64_t low_ns = feeds->span.from_ns, high_ns = limit_ns;

	if (low_ns >= limit_ns || !has_interval(feeds, (struct time_range){ low_ns, limit_ns }))
		return false;
	while (high_ns - low_ns > feeds->overview.history.step_ns) {
		uint64_t middle_ns = low_ns + (high_ns - low_ns) / 2;

		if (has_interval(feeds, (struct time_range){ middle_ns, limit_ns }))
			low_ns = middle_ns;
		else
			high_ns = middle_ns;
	}
	*out_ns = low_ns;
	return true;
}

/* In whole steps, and no further out than the recording goes. */
static struct time_range place_window(struct time_range span, uint64_t centre_ns, uint64_t step_ns,
				      uint64_t steps)
{
	uint64_t centre = centre_ns / step_ns, first = MIN(centre, span.from_ns / step_ns);
	uint64_t end = excess(MAX(span.to_ns, centre_ns), 1) / step_ns + 1;

	first = MAX(first, MIN(excess(centre, steps / 2), excess(end, steps)));
	return (struct time_range){ first * step_ns, MIN(end, first + steps) * step_ns - 1 };
}

struct error *overview_read(struct feeds *feeds, uint64_t centre_ns, uint64_t step_ns, int steps)
{
	struct time_range span, window;

	TRY(feeds->source->ops->read_span(feeds->source, &span));
	for (;; step_ns = step_at_least(step_ns + 1)) {
		window = place_window(span, centre_ns, step_ns, (uint64_t)steps);
		if (step_ns >= excess(span.to_ns, span.from_ns) || has_interval(feeds, window))
			break;
	}

	struct demand demand = demand_of(window);
	__attribute__((cleanup(timeline_clear))) struct timeline read = {
		.history = { .budget = OVERVIEW_BUDGET,
			     .policy = HISTORY_COARSEN,
			     .step_ns = step_ns },
	};

	TRY(feeds_read_now(feeds, &demand, &read));

	struct timeline former = feeds->overview;

	feeds->overview = read;
	read = former;
	feeds->span = span;
	/* Time outside the recording would look like a gap. */
	span = range_join(span, history_span(&feeds->overview.history));
	feeds->window = (struct time_range){ MAX(window.from_ns, span.from_ns),
					     MIN(window.to_ns, span.to_ns) };
	return NULL;
}
