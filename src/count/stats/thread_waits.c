#include "count/stats/thread_waits.h"

#include <sys/param.h>

#include "sys/clock.h"

static bool has_run(const struct thread_reading *before, const struct thread_reading *now)
{
	return now->sched.run_ns != before->sched.run_ns ||
	       now->sched.slices != before->sched.slices;
}

int thread_waits_read(const struct thread_waits *waits, const struct wait_rules *rules, pid_t pid,
		      pid_t tid, struct thread_reading *out)
{
	struct task_stat stat;

	*out = waits->last;
	out->at_ns = sys_now_ns();

	int failure = task_read_schedstat(pid, tid, &out->sched);

	if (failure || (!has_run(&waits->last, out) && out->status.state &&
			!state_is_waiting(out->status.state)))
		return failure;
	if (rules->has_delay_accounting && !task_read_stat(pid, tid, &stat))
		out->block_io_ns = stat.block_io_ns;
	return task_read_status(pid, tid, &out->status);
}

/*
 * The kernel adds a wait to its total when the wait ends. A thread that was runnable throughout
 * has waited whenever it did not run, so that is reported now, and taken off the total later.
 * A small gap is left to the kernel: it may be interrupts, steal, or a run time that is behind.
 */
static uint64_t time_waited(struct thread_waits *waits, const struct wait_rules *rules,
			    const struct thread_reading *now, bool stayed_runnable)
{
	const struct thread_reading *before = &waits->last;
	uint64_t ran_ns = now->sched.run_ns - before->sched.run_ns;
	uint64_t grown_ns = excess(now->sched.delay_ns, before->sched.delay_ns);
	uint64_t fresh_ns = excess(grown_ns, waits->advanced_wait_ns);
	uint64_t span_ns = now->at_ns - before->at_ns, off_ns = excess(span_ns, ran_ns);
	uint64_t wait_ns = MIN(fresh_ns, excess(rules->interval_ns, ran_ns));

	if (stayed_runnable && off_ns > ran_ns / 2 + rules->runtime_age_ns)
		wait_ns =
			(uint64_t)((double)rules->interval_ns * ((double)off_ns / (double)span_ns));
	waits->advanced_wait_ns =
		excess(wait_ns, fresh_ns) +
		(has_run(before, now) ? 0 : excess(waits->advanced_wait_ns, grown_ns));
	return wait_ns;
}

/* /proc has no total of uninterruptible sleep. Delay accounting has that for block I/O. */
static struct quantity time_in_disk_wait(struct thread_waits *waits, const struct wait_rules *rules,
					 const struct thread_reading *now, bool has_slept)
{
	const struct thread_reading *before = &waits->last;
	bool was_in = before->status.state == 'D', is_in = now->status.state == 'D';
	uint64_t fresh_ns = excess(now->block_io_ns, before->block_io_ns + waits->advanced_disk_ns);

	if (was_in && is_in && !has_run(before, now)) {
		waits->advanced_disk_ns += rules->interval_ns;
		return quantity_exact(rules->interval_ns);
	}
	waits->advanced_disk_ns = 0;
	if (!was_in && !is_in && !has_slept)
		return quantity_exact(0);
	return fresh_ns ? (struct quantity){ MIN(fresh_ns, rules->interval_ns), VALUE_PARTIAL }
			: NOT_COUNTED;
}

void thread_waits_advance(struct thread_waits *waits, const struct wait_rules *rules,
			  const struct thread_reading *now, struct quantity *figures)
{
	const struct task_status *before = &waits->last.status, *status = &now->status;
	bool has_slept = status->voluntary != before->voluntary;

	/* A thread that calls exec takes over the first one's id, and brings its own totals. */
	if (now->sched.run_ns < waits->last.sched.run_ns || status->voluntary < before->voluntary ||
	    status->involuntary < before->involuntary) {
		for (size_t i = QUANTITY_WAIT; i <= QUANTITY_INVOLUNTARY; i++)
			figures[i] = NOT_COUNTED;
		*waits = (struct thread_waits){ .last = *now };
		return;
	}
	figures[QUANTITY_WAIT] = quantity_exact(time_waited(
		waits, rules, now, before->state == 'R' && status->state == 'R' && !has_slept));
	if (!now->sched.is_accounted)
		figures[QUANTITY_WAIT] = NOT_COUNTED;
	figures[QUANTITY_DISK_WAIT] = time_in_disk_wait(waits, rules, now, has_slept);
	figures[QUANTITY_VOLUNTARY] = quantity_exact(status->voluntary - before->voluntary);
	figures[QUANTITY_INVOLUNTARY] = quantity_exact(status->involuntary - before->involuntary);
	waits->last = *now;
}
