#include "count/accounting.h"

#include <sys/param.h>

#include "base/units.h"

/* /proc cuts user and kernel time down to whole ticks, and is itself a tick late. */
#define PROC_ERROR_NS (30 * NS_PER_MS)

void accounting_begin(struct task *task)
{
	bool is_new = !task->accounting;

	if (is_new)
		task->accounting = xcalloc(1, sizeof(struct accounting));

	struct accounting *own = task->accounting;

	*own = (struct accounting){ .proc_cpu_ns = own->proc_cpu_ns,
				    .proc_sys_ns = own->proc_sys_ns,
				    .life_cpu_ns = own->life_cpu_ns,
				    .life_sys_ns = own->life_sys_ns,
				    .tick_user_ns = own->tick_user_ns,
				    .tick_sys_ns = own->tick_sys_ns,
				    .was_passed_over = own->was_passed_over,
				    .is_reported = true,
				    .is_new = is_new };
}

void accounting_add(struct accounting *own, const struct task_usage *usage)
{
	own->cpu_ns += usage->cpu_ns;
	own->has_tick_times |= usage->has_tick_times;
	own->tick_user_ns += usage->tick_user_ns;
	own->tick_sys_ns += usage->tick_sys_ns;
}

void accounting_refresh(struct task_table *tasks, struct task *task)
{
	struct accounting *own = task->accounting;
	struct task_stat stat;

	own->is_in_proc = task_refresh(tasks, task, &stat);
	if (!own->is_in_proc)
		return;
	own->proc_cpu_growth_ns = excess(stat.user_ns + stat.sys_ns, own->proc_cpu_ns);
	own->proc_sys_growth_ns = excess(stat.sys_ns, own->proc_sys_ns);
	own->proc_cpu_ns = stat.user_ns + stat.sys_ns;
	own->proc_sys_ns = stat.sys_ns;
}

/* What has yet to be reported of its kernel time, if that is in this ratio to all of its time. */
static uint64_t sys_time_due(const struct accounting *own, uint64_t sys_ns, uint64_t cpu_ns)
{
	double share = (double)sys_ns / (double)MAX(cpu_ns, 1);

	return excess((uint64_t)(share * (double)(own->life_cpu_ns + own->cpu_ns)),
		      own->life_sys_ns);
}

/* The kernel's part of its CPU time. Polls are too short for /proc's ticks, and miss the end. */
static struct quantity sys_time_of(const struct task *task, bool is_polled)
{
	const struct accounting *own = task->accounting;

	if (is_polled && (own->proc_cpu_ns || own->is_in_proc))
		return (struct quantity){ sys_time_due(own, own->proc_sys_ns, own->proc_cpu_ns),
					  VALUE_SCALED };
	if (is_polled)
		return NOT_COUNTED;
	if (!own->cpu_ns)
		return quantity_exact(0);
	/* As in the kernel, the ticks give only the ratio; with none, it is all user time. */
	if (own->has_tick_times && (task->id.exited || !own->is_in_proc))
		return quantity_exact(
			MIN(own->cpu_ns, sys_time_due(own, own->tick_sys_ns,
						      own->tick_user_ns + own->tick_sys_ns)));
	if (own->is_in_proc && own->was_passed_over)
		return (struct quantity){ (uint64_t)((double)own->cpu_ns *
						     (double)own->proc_sys_growth_ns /
						     (double)MAX(own->proc_cpu_growth_ns, 1)),
					  VALUE_SCALED };
	/* More time than it was seen to run means that the last figures are too old, or missing. */
	if (!own->is_in_proc ||
	    own->proc_cpu_growth_ns > own->cpu_ns + own->cpu_ns / 10 + PROC_ERROR_NS)
		return NOT_COUNTED;
	return quantity_exact(MIN(own->proc_sys_growth_ns, own->cpu_ns));
}

struct quantity accounting_end(const struct task *task, bool is_polled)
{
	struct accounting *own = task->accounting;
	struct quantity sys_time = sys_time_of(task, is_polled);

	own->was_passed_over = own->is_deferred;
	own->life_cpu_ns += own->cpu_ns;
	own->life_sys_ns += sys_time.amount;
	return sys_time;
}
