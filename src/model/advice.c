#include "model/advice.h"

#include <math.h>
#include <sys/param.h>

#include "base/nls.h"
#include "base/units.h"

/* Rules of thumb. Times are in percent of the row's span, so 100 is one thread or CPU. */
#define NOTABLE_WAIT_PCT 20
#define NOTABLE_STALL_PCT 10 /* of throttling, steal and memory pressure */
#define NOTABLE_IOWAIT_PCT 40
#define ACTIVE_PCT 25 /* under this, how it uses the CPU explains little of its time */
#define CPU_BOUND_PCT 80
#define KERNEL_HEAVY_SHARE 0.5
#define WAITS_PER_RUN 0.25 /* many busy threads add up to some waiting on any machine */
#define NOTABLE_SWAP_RATE 1e6
#define NOTABLE_MAJOR_FAULT_RATE 50
#define STALLED_IPC 1.0

struct subject {
	const struct frame *frame;
	const struct row *row;
	uint64_t span_ns;
};

static const struct advice nothing;

/* A partial time is a lower bound, so it can show that a limit is passed, but no more. */
static double percent(const struct subject *subject, struct quantity time)
{
	return state_has_number(time.state) && subject->span_ns
		       ? 100 * (double)time.amount / (double)subject->span_ns
		       : 0;
}

static double rate(const struct subject *subject, struct quantity count)
{
	return percent(subject, count) / 100 * (double)NS_PER_S;
}

static bool is_whole(enum value_state state)
{
	return state_has_number(state) && state != VALUE_PARTIAL;
}

static bool is_of_cpus(const struct row *row)
{
	return row->capacity.amount;
}

/* Tasks lead on to their stacks, and CPUs to the set that shows which tasks are affected. */
static struct advice waiting(const struct subject *subject, enum advice_cause cause, char *text)
{
	if (is_of_cpus(subject->row))
		return (struct advice){ cause, text, LEAD_SET, "wait" };
	return (struct advice){ cause, text, LEAD_OFF_CPU, NULL };
}

static struct advice throttled_row(const struct subject *subject)
{
	const struct row *worst = NULL;

	for (enum scope scope = SCOPE_PROCESS; scope <= SCOPE_CGROUP; scope++)
		vec_foreach (row, &subject->frame->rows[scope])
			if (!worst || (*row)->throttled.amount > worst->throttled.amount)
				worst = *row;
	if (!worst || percent(subject, worst->throttled) < NOTABLE_WAIT_PCT)
		return nothing;

	const char *name = worst->id.comm ? worst->id.comm : worst->id.cgroup_label;

	return waiting(subject, ADVICE_THROTTLED,
		       xasprintf(_("%s is throttled by a CPU quota %.0f%% of the time."),
				 name ? name : UNKNOWN_NAME, percent(subject, worst->throttled)));
}

static struct advice throttled(const struct subject *subject)
{
	double pct = percent(subject, subject->row->throttled);

	if (subject->row->id.scope == SCOPE_ALL && is_of_cpus(subject->row) &&
	    subject->row->throttled.state == VALUE_ABSENT)
		return throttled_row(subject);
	if (pct < NOTABLE_STALL_PCT)
		return nothing;
	return waiting(
		subject, ADVICE_THROTTLED,
		xasprintf(_("Throttled %.0f%% of the time by its cgroup's CPU quota."), pct));
}

static double major_fault_rate(const struct subject *subject)
{
	int event = event_list_find_role(subject->frame->events, ROLE_MAJOR_FAULTS);
	const struct row *row = subject->row;

	if (event == NO_ID)
		return rate(subject, row->major_faults);
	return rate(subject, (struct quantity){ round_to_u64(row->values[event].count),
						row->values[event].state });
}

static struct advice swapping(const struct subject *subject)
{
	const struct row *row = subject->row;
	double swapped = rate(subject, row->swap_in) + rate(subject, row->swap_out);
	double pressure = percent(subject, row->memory_pressure);
	double faults = major_fault_rate(subject);
	char figure[CELL_TEXT_MAX], *text;

	format_si(round(swapped >= NOTABLE_SWAP_RATE ? swapped : faults), figure);
	if (swapped >= NOTABLE_SWAP_RATE)
		text = xasprintf(_("Swapping %sB a second: memory is short."), figure);
	else if (pressure >= NOTABLE_STALL_PCT)
		text = xasprintf(_("Tasks stall for memory %.0f%% of the time: it is short."),
				 pressure);
	else if (faults < NOTABLE_MAJOR_FAULT_RATE || is_of_cpus(row))
		return nothing;
	else if (frame_all(subject->frame)->swap_in.amount)
		text = xasprintf(_("Swapping: %s major faults a second."), figure);
	else
		text = xasprintf(_("%s major faults a second: its pages come from swap or files."),
				 figure);
	if (is_of_cpus(row))
		return (struct advice){ ADVICE_SWAPPING, text, LEAD_SET, "vmstat" };
	return (struct advice){ ADVICE_SWAPPING, text, LEAD_SAMPLE, "major-faults" };
}

/* Only CPUs know their steal. It falls on whichever tasks run. */
static struct advice stolen(const struct subject *subject)
{
	const struct row *cpus =
		is_of_cpus(subject->row) ? subject->row : frame_all(subject->frame);
	double pct = 100 * (double)cpus->stolen.amount / (double)MAX(cpus->cpu_time.amount, 1);

	if (pct < NOTABLE_STALL_PCT || percent(subject, cpus->stolen) < NOTABLE_STALL_PCT ||
	    percent(subject, subject->row->cpu_time) < ACTIVE_PCT)
		return nothing;
	return (struct advice){
		ADVICE_STEAL,
		xasprintf(_("The hypervisor steals %.0f%% of the time that the CPUs want to run."),
			  fmin(pct, 100)),
		LEAD_SET, "vmstat"
	};
}

static struct advice disk(const struct subject *subject)
{
	const struct row *row = subject->row;
	double pressure = percent(subject, row->io_pressure),
	       own = percent(subject, row->disk_wait);
	double starved = percent(subject, row->wait);
	double moved = rate(subject, row->read_bytes) + rate(subject, row->write_bytes);
	char figure[CELL_TEXT_MAX], *text;

	format_si(round(moved), figure);
	if (pressure >= NOTABLE_WAIT_PCT && pressure >= percent(subject, row->cpu_pressure))
		text = xasprintf(_("Tasks wait for a disk %.0f%% of the time."), pressure);
	else if (!is_of_cpus(row) && own >= NOTABLE_WAIT_PCT && own >= starved)
		text = xasprintf(_("Waits uninterruptibly %.0f%% of the time, as for a disk."),
				 own);
	else if (!state_has_number(row->io_pressure.state) &&
		 percent(subject, row->iowait) >= NOTABLE_IOWAIT_PCT)
		text = xasprintf(_("CPUs are idle waiting for a disk %.0f%% of the time."),
				 100 * (double)row->iowait.amount /
					 (double)MAX(row->capacity.amount, row->iowait.amount));
	else if (!is_whole(row->disk_wait.state) && row->id.state[0] == 'D' && moved > 0 &&
		 percent(subject, row->cpu_time) + starved < CPU_BOUND_PCT)
		text = xasprintf(_("Waits for a disk, moving %sB a second."), figure);
	else
		return nothing;
	return waiting(subject, ADVICE_DISK, text);
}

static struct advice starved(const struct subject *subject)
{
	const struct row *row = subject->row;
	double wait = percent(subject, row->wait), cpu = percent(subject, row->cpu_time);
	double pressure = percent(subject, row->cpu_pressure);
	char *text;

	if (pressure >= NOTABLE_WAIT_PCT)
		text = xasprintf(_("Starved: tasks wait for a CPU %.0f%% of the time."), pressure);
	else if (wait < NOTABLE_WAIT_PCT || wait < cpu * WAITS_PER_RUN)
		return nothing;
	else if (wait + cpu > 100 + NOTABLE_STALL_PCT || is_of_cpus(row))
		text = xasprintf(
			_("Starved: threads wait for a CPU %.0f%% of their runnable time."),
			100 * wait / (wait + cpu));
	else
		text = xasprintf(_("Starved: waits for a CPU %.0f%% of the time."), wait);
	return waiting(subject, ADVICE_STARVED, text);
}

/* Time before a task's start or after its end is not sleep. A sum does not say when those were. */
static bool existed_throughout(const struct subject *subject)
{
	const struct row *row = subject->row;

	if (row->id.scope == SCOPE_ALL)
		return true;
	/* The span is its lifetime only in a command's report. */
	if (row->id.exited)
		return row->lifetime.amount == subject->span_ns;
	return row->lifetime.amount >= subject->span_ns || !row->cpu_time.amount;
}

static struct advice asleep(const struct subject *subject)
{
	const struct row *row = subject->row;
	double cpu = percent(subject, row->cpu_time), runnable = cpu + percent(subject, row->wait);

	if (is_of_cpus(row) || !is_whole(row->cpu_time.state) || runnable >= ACTIVE_PCT ||
	    !subject->span_ns || !existed_throughout(subject))
		return nothing;
	return waiting(
		subject, ADVICE_ASLEEP,
		is_whole(row->wait.state)
			? xasprintf(_("Blocked or asleep %.0f%% of the time."), 100 - runnable)
			: xasprintf(_("Off the CPU %.0f%% of the time."), 100 - cpu));
}

/* In the order in which they explain a row: causes before symptoms. */
static const struct rule {
	const char *key; /* of a column; or else the rate of the event with the role */
	enum event_role role;
	enum advice_cause cause;
	double notable, alarming;
	const char *sentence; /* takes the figure */
} rules[] = {
	{ "cache_mpki", ROLE_NONE, ADVICE_MEMORY_BOUND, 5, 15,
	  N_("%s misses per 1,000 instructions: likely memory-bound.") },
	{ "branch_miss_pct", ROLE_NONE, ADVICE_BAD_SPECULATION, 3, 8,
	  N_("%s%% of branches are mispredicted, wasting work.") },
	{ "dtlb_miss_pct", ROLE_NONE, ADVICE_TLB, 1, 5,
	  N_("%s%% of loads miss the TLB: huge pages may help.") },
	{ "l1d_miss_pct", ROLE_NONE, ADVICE_MEMORY_BOUND, 10, 25,
	  N_("%s%% of loads miss the first cache: poor locality.") },
	{ "backend_pct", ROLE_NONE, ADVICE_MEMORY_BOUND, 40, 60,
	  N_("%s%% of slots wait for memory or execution units.") },
	{ "frontend_pct", ROLE_NONE, ADVICE_FRONTEND_BOUND, 25, 40,
	  N_("%s%% of slots wait for code to be fetched.") },
	{ "bad_spec_pct", ROLE_NONE, ADVICE_BAD_SPECULATION, 15, 25,
	  N_("%s%% of slots go to work that is thrown away.") },
	{ NULL, ROLE_FAULTS, ADVICE_FAULTS, 50e3, 200e3,
	  N_("%s page faults a second: it keeps taking new memory.") },
	{ NULL, ROLE_SWITCHES, ADVICE_SWITCHES, 20e3, 100e3,
	  N_("%s switches a second: it works in very short bursts.") },
	/* It names no cause, so it is never alarming, and any that does goes first. */
	{ "ipc", ROLE_NONE, ADVICE_LOW_IPC, 0.8, 0,
	  N_("An IPC of %s is low: the CPU mostly waits.") },
};

static const struct column *column_of(const struct rule *rule, const struct event_list *events)
{
	if (rule->key)
		return column_find(events, rule->key);
	vec_foreach (column, &events->columns)
		if (column->kind == COLUMN_RATE &&
		    events->events.items[column->event].role == rule->role)
			return column;
	return NULL;
}

/* Misses of an inner cache, or those that are prefetched, need not stall the CPU. */
static bool runs_freely(const struct subject *subject)
{
	struct cell ipc = frame_cell(subject->frame, &subject->row->id, "ipc");

	return is_whole(ipc.state) && ipc.number >= STALLED_IPC;
}

static struct advice apply(const struct subject *subject, const struct rule *rule, double limit)
{
	const struct frame *frame = subject->frame;
	const struct row *row = subject->row;
	const struct column *column = column_of(rule, frame->events);
	struct cell cell = column ? column_cell(column, frame, row) : (struct cell){ 0 };
	char figure[CELL_TEXT_MAX];

	/* The limits on rates are for one CPU. */
	if (!rule->key && row->capacity.amount > frame->interval_ns)
		limit *= (double)row->capacity.amount / (double)frame->interval_ns;
	if (!column || !is_whole(cell.state) ||
	    (rule->alarming > rule->notable ? cell.number <= limit : cell.number >= limit) ||
	    (rule->cause == ADVICE_MEMORY_BOUND && !column->formula && runs_freely(subject)))
		return nothing;
	cell_format(column, cell, figure);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* each takes one string */
	struct advice advice = { rule->cause, xasprintf(_(rule->sentence), figure), LEAD_SAMPLE,
				 NULL };
#pragma GCC diagnostic pop

	if (rule->cause == ADVICE_SWITCHES)
		advice.lead = LEAD_OFF_CPU;
	else if (!column->formula && rule->cause != ADVICE_LOW_IPC)
		advice.name = frame->events->events.items[column->event].name;
	return advice;
}

/* Rows of code have no CPU time: all of theirs is on a CPU. */
static bool is_active(const struct subject *subject)
{
	return !state_has_number(subject->row->cpu_time.state) ||
	       percent(subject, subject->row->cpu_time) >= ACTIVE_PCT;
}

static struct advice inefficient(const struct subject *subject)
{
	for (int is_alarming = 1; is_alarming >= 0 && is_active(subject); is_alarming--) {
		for (const struct rule *rule = rules; rule < rules + ARRAY_SIZE(rules); rule++) {
			struct advice advice =
				apply(subject, rule, is_alarming ? rule->alarming : rule->notable);

			if (advice.cause)
				return advice;
		}
	}
	return nothing;
}

static struct advice busy(const struct subject *subject)
{
	const struct row *row = subject->row;
	double cpu = percent(subject, row->cpu_time), kernel = percent(subject, row->sys_time);
	double busy_pct = is_of_cpus(row) ? 100 * cpu / percent(subject, row->capacity) : cpu;

	if (cpu >= ACTIVE_PCT && is_whole(row->cpu_time.state) && kernel > cpu * KERNEL_HEAVY_SHARE)
		return (struct advice){ ADVICE_KERNEL,
					xasprintf(
						_("%.0f%% of its CPU time is spent in the kernel."),
						fmin(100, 100 * kernel / cpu)),
					LEAD_SAMPLE, NULL };
	if (busy_pct >= CPU_BOUND_PCT)
		return (struct advice){
			ADVICE_CPU_BOUND,
			is_of_cpus(row) ? xasprintf(_("CPU-bound: %.0f%% busy."), busy_pct)
					: xasprintf(_("CPU-bound: it uses %.0f%% of a CPU."), cpu),
			LEAD_SAMPLE, NULL
		};
	return nothing;
}

struct advice advice_of(const struct frame *frame, const struct row *row)
{
	/* Throttling also shows as waiting for a CPU, and swapping as waiting for a disk. */
	static struct advice (*const checks[])(const struct subject *) = {
		throttled, swapping, stolen, disk, starved, asleep, inefficient, busy,
	};
	struct subject subject = { frame, row, frame->interval_ns };
	struct advice advice = nothing;

	if (frame->events->quantities & QUANTITY_BIT(LIFETIME) && row->lifetime.amount &&
	    row->id.scope != SCOPE_ALL)
		subject.span_ns = MIN(subject.span_ns, row->lifetime.amount);
	for (size_t i = 0; i < ARRAY_SIZE(checks) && !advice.cause && !row->id.kind; i++)
		advice = checks[i](&subject);
	return advice;
}

const char *advice_sort_key(const struct advice *advice)
{
	switch (advice->cause) {
	case ADVICE_THROTTLED:
		return "throttled_pct";
	case ADVICE_SWAPPING:
		return "rss_bytes";
	case ADVICE_DISK:
		return "disk_wait_pct";
	case ADVICE_STARVED:
		return "wait_pct";
	default:
		return NULL;
	}
}

void advice_deinit(struct advice *advice)
{
	free(advice->text);
	*advice = nothing;
}
