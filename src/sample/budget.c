#include "sample/budget.h"

#include <sys/param.h>

#include "base/units.h"
#include "sys/clock.h"

/* What was not used of this much time may be spent at once. */
#define SAVED_NS_MAX (200 * NS_PER_MS)
/*
 * A paused ring saves the copy of the stack, and a disabled event the kernel's call chain as well.
 * But that takes a call to another CPU for each thread's event on each CPU.
 */
#define DISABLED_EVENTS_MAX 512

void budget_spend(struct budget *budget, const struct sampled_events *sampled, size_t samples,
		  size_t threads)
{
	uint64_t rate = sampled->attrs.lossy_per_s;

	if (!rate)
		return;

	uint64_t now = sys_now_ns();

	budget->spent_until_ns =
		MAX(budget->spent_until_ns, excess(now, SAVED_NS_MAX)) + samples * NS_PER_S / rate;
	if (budget->is_paused == (budget->spent_until_ns > now))
		return;
	budget->is_paused = !budget->is_paused;
	rings_pause_lossy(sampled->rings, budget->is_paused);

	bool disables =
		budget->is_paused &&
		(target_is_cpu_wide(sampled->target) ||
		 MAX(threads, sampled->open.count) * sampled->cpus.count <= DISABLED_EVENTS_MAX);

	if (disables != budget->is_disabled)
		vec_foreach (fds, &sampled->open)
			sample_fds_enable_lossy(fds, &sampled->attrs, !disables);
	budget->is_disabled = disables;
}

void budget_reset(struct budget *budget, const struct rings *rings)
{
	rings_pause_lossy(rings, false);
	*budget = (struct budget){ 0 };
}
