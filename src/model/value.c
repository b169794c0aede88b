#include "model/value.h"

struct value value_from_deltas(uint64_t raw, uint64_t enabled_ns, uint64_t running_ns)
{
	struct value value = {
		.count = (double)raw,
		.raw = raw,
		.enabled_ns = enabled_ns,
		.running_ns = running_ns,
		.covered_ns = enabled_ns,
		.state = VALUE_EXACT,
	};

	if (running_ns >= enabled_ns)
		return value;
	if (!running_ns)
		return (struct value){ .enabled_ns = enabled_ns, .state = VALUE_NOT_COUNTED };
	value.count *= (double)enabled_ns / (double)running_ns;
	value.state = VALUE_SCALED;
	return value;
}

double value_running_pct(const struct value *value)
{
	if (value->running_ns >= value->enabled_ns)
		return 100;
	return 100 * (double)value->running_ns / (double)value->enabled_ns;
}

enum value_state state_of_sum(enum value_state a, enum value_state b)
{
	if (a == VALUE_ABSENT || b == VALUE_ABSENT)
		return a == VALUE_ABSENT ? b : a;
	if (state_has_number(a) != state_has_number(b))
		return VALUE_PARTIAL;
	if (state_has_number(a))
		return a > b ? a : b;
	return a < b ? a : b;
}

/* If only tasks that did not run were counted, the sum is unknown rather than 0. */
static void settle_partial(struct value *value)
{
	if (value->state == VALUE_PARTIAL && !value->covered_ns && !value->samples &&
	    value->count == 0)
		value->state = VALUE_NOT_COUNTED;
}

void value_withhold_zero(struct value *value)
{
	if (state_has_number(value->state) && value->count == 0) {
		value->withheld = value->state;
		value->state = VALUE_NOT_COUNTED;
	}
}

static struct value released(struct value value)
{
	if (value.withheld)
		value.state = value.withheld;
	value.withheld = VALUE_ABSENT;
	return value;
}

void value_add(struct value *sum, const struct value *part)
{
	if (part->state == VALUE_ABSENT)
		return;
	if (sum->withheld || part->withheld) {
		struct value plain = released(*part);
		const struct value *other = sum->withheld ? part : sum;
		/* A 0 is shown only once the event is known to count. */
		bool is_confirmed = state_has_number(other->state) && other->running_ns;

		*sum = released(*sum);
		value_add(sum, &plain);
		if (!is_confirmed)
			value_withhold_zero(sum);
		return;
	}
	if (state_has_number(part->state)) {
		sum->count += part->count;
		sum->raw += part->raw;
		sum->covered_ns += part->covered_ns;
	}

	/* Samples that were estimated stay so, and are no lower bound. */
	bool is_estimate = (sum->state == VALUE_SCALED && sum->samples) ||
			   (part->state == VALUE_SCALED && part->samples);

	sum->samples += part->samples;
	sum->enabled_ns += part->enabled_ns;
	sum->running_ns += part->running_ns;
	sum->state = is_estimate ? VALUE_SCALED : state_of_sum(sum->state, part->state);
	settle_partial(sum);
}

void value_mark_partial(struct value *value)
{
	value_add(value, &(struct value){ .state = VALUE_NOT_COUNTED });
}

enum value_state state_combine(enum value_state a, enum value_state b)
{
	if (a == VALUE_ABSENT || b == VALUE_ABSENT)
		return VALUE_ABSENT;
	return a > b ? a : b;
}

const char *state_name(enum value_state state)
{
	static const char *const names[VALUE_STATE_COUNT] = {
		[VALUE_EXACT] = "exact",
		[VALUE_SCALED] = "scaled",
		[VALUE_SAMPLED] = "sampled",
		[VALUE_PARTIAL] = "partial",
		[VALUE_NOT_COUNTED] = "not_counted",
		[VALUE_NOT_SUPPORTED] = "not_supported",
	};

	return names[state];
}
