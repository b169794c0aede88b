#include "model/quantity.h"

#include <sys/param.h>

#include "base/units.h"

/* Counters also run during interrupts and stolen time, which the scheduler may leave out. */
#define CLOCKS_DIFFER_NS (5 * NS_PER_MS)
#define CLOCKS_DIFFER_SHARE 10

#define INFO(index, field, kind, key, state_key) { QUANTITY_##kind, key, state_key },

const struct quantity_info quantity_table[QUANTITY_COUNT] = { QUANTITIES(INFO) };

void quantity_add(struct quantity *sum, struct quantity part)
{
	if (part.state == VALUE_ABSENT)
		return;
	if (state_has_number(part.state))
		sum->amount += part.amount;
	sum->state = state_of_sum(sum->state, part.state);
	if (sum->state == VALUE_PARTIAL && !sum->amount)
		sum->state = VALUE_NOT_COUNTED;
}

void quantity_extend(enum quantity_kind kind, struct quantity *total, struct quantity later)
{
	if (kind != QUANTITY_LEVEL)
		quantity_add(total, later);
	else if (later.state != VALUE_ABSENT)
		*total = later;
}

struct quantity quantity_kernel_part(struct quantity cpu_time, uint64_t known_ns, uint64_t sys_ns)
{
	struct quantity part = { MIN(sys_ns, cpu_time.amount), cpu_time.state };

	if (excess(cpu_time.amount, known_ns) >
	    CLOCKS_DIFFER_NS + cpu_time.amount / CLOCKS_DIFFER_SHARE)
		quantity_add(&part, NOT_COUNTED);
	return part;
}
