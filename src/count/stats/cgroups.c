#include "count/stats/cgroups.h"

#include <sys/param.h>

#include "base/nls.h"
#include "count/stats/machine.h"
#include "sys/attribute.h"
#include "sys/fs.h"
#include "task/cgroup.h"
#include "task/proc.h"
#include "task/target.h"

/* A group is read for this many rounds after it last had a row, to keep its baselines. */
#define IDLE_ROUNDS 30
/* For advice alone, a task that waited for less than this part of the interval is passed over. */
#define ADVICE_WAIT_SHARE 20
/* An estimate that is this near to the kernel's sum means that one CPU was throttled at a time. */
#define ONE_CPU_SHARE 0.9

#define MEMORY_QUANTITIES (QUANTITY_BIT(RSS) | QUANTITY_BIT(CACHE) | QUANTITY_BIT(SWAP))
#define GROUP_QUANTITIES \
	(QUANTITY_BIT(THROTTLED) | PRESSURE_QUANTITIES | MEMORY_QUANTITIES | IO_QUANTITIES)

struct cgroup_entry {
	name_t path;
	uint64_t used_in_round;
	quantity_set followed; /* all of them have been read in this round */
	struct kernel_total totals[QUANTITY_COUNT], throttled_periods;
	struct quantity figures[QUANTITY_COUNT]; /* throttling is by its own quota alone */
};

static struct quantity grow(const struct cgroup_stats *stats, struct cgroup_entry *group,
			    size_t quantity, uint64_t total)
{
	return total_growth(&group->totals[quantity], stats->round, total);
}

/* In microseconds. False if the group has no limit of its own. */
static bool read_quota(const char *directory, bool is_v1, long *quota, long *period)
{
	if (is_v1)
		return sys_read_long(quota, "%s/cpu.cfs_quota_us", directory) && *quota > 0 &&
		       sys_read_long(period, "%s/cpu.cfs_period_us", directory);

	AUTO_FREE char *limit = sys_read_string("%s/cpu.max", directory);
	char *rest;

	if (!limit)
		return false;
	*quota = strtol(limit, &rest, 10);
	*period = strtol(rest, NULL, 10);
	return *quota > 0;
}

/*
 * The kernel adds up the CPUs' throttled times. In a period that was throttled, those CPUs ran for
 * the quota and were held for the rest, which gives the share of the period.
 */
static struct quantity read_throttling(const struct cgroup_stats *stats, struct cgroup_entry *group)
{
	bool is_v1 = stats->v1_cpu;
	AUTO_FREE char *directory =
		xasprintf("%s%s", is_v1 ? stats->v1_cpu : stats->unified, group->path);
	AUTO_VEC struct buffer file = { 0 };
	uint64_t total, total_periods;
	long quota, period;

	if (!read_quota(directory, is_v1, &quota, &period))
		return quantity_exact(0);
	if (sys_read_file(&file, "%s/cpu.stat", directory) ||
	    !proc_find_number(&file, is_v1 ? "throttled_time " : "throttled_usec ", &total) ||
	    !proc_find_number(&file, "nr_throttled ", &total_periods))
		return NOT_COUNTED;

	struct quantity sum =
		grow(stats, group, QUANTITY_THROTTLED, total * (is_v1 ? 1 : NS_PER_US));
	double periods =
		(double)total_growth(&group->throttled_periods, stats->round, total_periods).amount;
	double held_ns = (double)sum.amount, ran_ns = periods * (double)quota * NS_PER_US;
	double share = periods * (double)period * NS_PER_US / MAX(held_ns + ran_ns, 1);

	if (!sum.amount || periods == 0 || share >= ONE_CPU_SHARE)
		return sum;
	return (struct quantity){ (uint64_t)(held_ns * share), VALUE_SCALED };
}

static struct quantity bytes_at(const struct buffer *file, const char *label)
{
	uint64_t bytes;

	return proc_find_number(file, label, &bytes) ? quantity_exact(bytes) : NOT_COUNTED;
}

static void read_memory(const char *directory, struct quantity *figures)
{
	AUTO_VEC struct buffer file = { 0 };

	sys_read_file(&file, "%s/memory.stat", directory);
	figures[QUANTITY_RSS] = bytes_at(&file, "anon ");
	quantity_add(&figures[QUANTITY_RSS], bytes_at(&file, "file_mapped "));
	figures[QUANTITY_CACHE] = bytes_at(&file, "file ");
	quantity_add(&figures[QUANTITY_CACHE], bytes_at(&file, "slab_reclaimable "));
	figures[QUANTITY_SWAP] = sys_read_file(&file, "%s/memory.swap.current", directory)
					 ? NOT_COUNTED
					 : bytes_at(&file, "");
}

/* What goes to a RAID or to the device mapper is counted again on the devices below. */
static bool is_stacked(const char *line)
{
	AUTO_STRING_LIST struct string_list below = { 0 };

	sys_list_names(&below, "/sys/dev/block/%.*s/slaves", (int)strcspn(line, " "), line);
	return below.count;
}

static uint64_t term_of(const char *line, const char *label)
{
	const char *term = strstr(line, label);

	return term ? strtoull(term + strlen(label), NULL, 10) : 0;
}

static void read_io(const struct cgroup_stats *stats, struct cgroup_entry *group,
		    const char *directory)
{
	AUTO_VEC struct buffer file = { 0 };
	uint64_t read = 0, written = 0;

	group->figures[QUANTITY_READ] = group->figures[QUANTITY_WRITE] = NOT_COUNTED;
	if (sys_read_file(&file, "%s/io.stat", directory))
		return;
	for (char *rest = file.items, *line; (line = strsep(&rest, "\n"));) {
		if (!*line || is_stacked(line))
			continue;
		read += term_of(line, " rbytes=");
		written += term_of(line, " wbytes=");
	}
	group->figures[QUANTITY_READ] = grow(stats, group, QUANTITY_READ, read);
	group->figures[QUANTITY_WRITE] = grow(stats, group, QUANTITY_WRITE, written);
}

static void read_group(const struct cgroup_stats *stats, struct cgroup_entry *group,
		       quantity_set wanted)
{
	if (wanted & QUANTITY_BIT(THROTTLED))
		group->figures[QUANTITY_THROTTLED] = stats->v1_cpu || stats->unified
							     ? read_throttling(stats, group)
							     : NOT_COUNTED;
	if (!stats->unified || !(wanted & ~QUANTITY_BIT(THROTTLED)))
		return;

	AUTO_FREE char *directory = xasprintf("%s%s", stats->unified, group->path);
	uint64_t total_ns;

	for (size_t i = QUANTITY_CPU_PRESSURE; i <= QUANTITY_IO_PRESSURE; i++)
		if (quantity_is_in(wanted, i))
			group->figures[i] = pressure_read(directory, i, ".pressure", &total_ns)
						    ? grow(stats, group, i, total_ns)
						    : NOT_COUNTED;
	if (wanted & MEMORY_QUANTITIES)
		read_memory(directory, group->figures);
	if (wanted & IO_QUANTITIES)
		read_io(stats, group, directory);
}

static const struct cgroup_entry *follow(struct cgroup_stats *stats, const char *path,
					 quantity_set wanted)
{
	CLEANUP(name_unref) name_t name = name_new(path);
	struct cgroup_entry *group = table_get(&stats->groups, (uintptr_t)name);

	if (!group) {
		group = xcalloc(1, sizeof(*group));
		group->path = name_ref(name);
		table_add(&stats->groups, (uintptr_t)name, group);
	}
	if (wanted & IO_QUANTITIES)
		wanted |= IO_QUANTITIES;
	read_group(stats, group, wanted & ~group->followed);
	group->followed |= wanted;
	group->used_in_round = stats->round;
	return group;
}

/* The quota may be an ancestor's. */
static struct quantity throttling_of(struct cgroup_stats *stats, const char *path)
{
	struct quantity most = quantity_exact(0);

	if (!path || !cgroup_contains("/", path))
		return NOT_COUNTED;

	AUTO_FREE char *above = xstrdup(strcmp(path, "/") ? path : "");

	for (char *slash = strchr(above, '\0'); slash; slash = strrchr(above, '/')) {
		*slash = '\0';

		struct quantity own = follow(stats, *above ? above : "/", QUANTITY_BIT(THROTTLED))
					      ->figures[QUANTITY_THROTTLED];

		if (own.amount > most.amount || (!most.amount && !state_has_number(own.state)))
			most = own;
	}
	return most;
}

static void fill_group_row(struct cgroup_stats *stats, const char *path, quantity_set wanted,
			   struct frame *frame, struct row *row)
{
	/* The root's files cover the whole machine, and its row only the tasks in no other group.
	 */
	if (!strcmp(path, "/") && row->id.scope == SCOPE_CGROUP)
		wanted &= QUANTITY_BIT(THROTTLED);

	const struct cgroup_entry *group =
		follow(stats, path, wanted & GROUP_QUANTITIES & ~QUANTITY_BIT(THROTTLED));

	for (size_t i = 0; i < QUANTITY_COUNT; i++) {
		if (!quantity_is_in(wanted & GROUP_QUANTITIES, i))
			continue;

		struct quantity figure =
			i == QUANTITY_THROTTLED ? throttling_of(stats, path) : group->figures[i];

		if (quantity_table[i].kind == QUANTITY_DURATION)
			figure = quantity_at_most(figure, frame->interval_ns);
		if (state_has_number(figure.state))
			row->quantities[i] = figure;
		else if (row->quantities[i].state == VALUE_ABSENT)
			row->quantities[i] = NOT_COUNTED;
		if (row->quantities[i].state == VALUE_NOT_COUNTED && !group->totals[i].round &&
		    i != QUANTITY_THROTTLED && event_list_stores(frame->events, i) &&
		    !frame->events->quantities_are_minor)
			notes_add(&frame->notes, "no_cgroup_files",
				  _("some cgroups lack memory, I/O or pressure figures: these need "
				    "cgroup v2, with the controller in cgroup.subtree_control"));
	}
}

static struct quantity throttling_of_task(struct cgroup_stats *stats, const struct identity *id)
{
	CLEANUP(name_unref)
	name_t path = stats->v1_cpu ? task_read_cgroup_of(id->pid, id->tid, "cpu")
		      : id->cgroup  ? name_ref(id->cgroup)
				    : task_read_cgroup(id->pid, id->tid);

	return throttling_of(stats, path);
}

/* A task is held back only while it is runnable. */
static struct quantity part_of_wait(struct quantity throttled, const struct row *row,
				    const struct frame *frame)
{
	if (row->wait.state == VALUE_EXACT && !row->wait.amount)
		return row->wait;
	if (throttled.amount && !state_has_number(row->wait.state))
		return NOT_COUNTED;
	return quantity_at_most(throttled, MIN(frame->interval_ns, row->wait.amount));
}

static void fill_task_row(struct cgroup_stats *stats, bool is_named, struct frame *frame,
			  struct row *row)
{
	uint64_t least_ns = event_list_stores(frame->events, QUANTITY_THROTTLED)
				    ? 0
				    : frame->interval_ns / ADVICE_WAIT_SHARE;

	if (row->wait.state == VALUE_ABSENT || (!is_named && row->wait.amount < least_ns))
		return;
	row->throttled =
		part_of_wait(!is_named && row_is_idle(row, 0) ? quantity_exact(0)
							      : throttling_of_task(stats, &row->id),
			     row, frame);
}

static void fill_named_target(struct cgroup_stats *stats, const struct target *target,
			      struct frame *frame)
{
	struct identity id = identity_of(SCOPE_PROCESS);
	struct quantity most = NOT_COUNTED;

	vec_foreach (pid, &target->ids) {
		id.pid = *pid;

		struct quantity own = throttling_of_task(stats, &id);

		if (!state_has_number(most.state) || own.amount > most.amount)
			most = own;
	}
	frame_all(frame)->throttled = part_of_wait(most, frame_all(frame), frame);
}

static bool read_or_drop(void *item, void *context)
{
	const struct cgroup_stats *stats = context;
	struct cgroup_entry *group = item;

	if (stats->round - group->used_in_round <= IDLE_ROUNDS) {
		read_group(stats, group, group->followed);
		return false;
	}
	name_unref(group->path);
	free(group);
	return true;
}

static bool is_advised(const struct demand *demand, const struct identity *id)
{
	return identity_equal(&demand->advised, id) || identity_equal(&demand->focus, id);
}

void cgroup_stats_read(struct cgroup_stats *stats, const struct target *target,
		       const struct demand *demand, quantity_set wanted, struct frame *frame)
{
	bool is_named = target_names_tasks(target);

	if (!(wanted & GROUP_QUANTITIES))
		return;
	if (!stats->round++) {
		stats->unified = cgroup_unified_mount();
		stats->v1_cpu = cgroup_v1_cpu_mount();
	}
	table_sweep(&stats->groups, read_or_drop, stats);
	if (target->kind == TARGET_CGROUP && !target->cpus.count)
		fill_group_row(stats, target->cgroup, wanted, frame, frame_all(frame));
	vec_foreach (row, &frame->rows[SCOPE_CGROUP])
		if ((*row)->id.cgroup && cgroup_contains("/", (*row)->id.cgroup))
			fill_group_row(stats, (*row)->id.cgroup,
				       is_advised(demand, &(*row)->id) ? wanted
								       : frame->events->quantities,
				       frame, *row);
	if (!(wanted & QUANTITY_BIT(THROTTLED)))
		return;
	if (is_named || target->kind == TARGET_COMMAND)
		fill_named_target(stats, target, frame);
	for (enum scope scope = SCOPE_PROCESS; scope <= SCOPE_THREAD; scope++)
		vec_foreach (row, &frame->rows[scope])
			if (!(*row)->id.kind)
				fill_task_row(stats, is_named, frame, *row);
}

void cgroup_stats_deinit(struct cgroup_stats *stats)
{
	stats->round += IDLE_ROUNDS + 1;
	table_sweep(&stats->groups, read_or_drop, stats);
	table_deinit(&stats->groups);
	free(stats->unified);
	free(stats->v1_cpu);
	*stats = (struct cgroup_stats){ 0 };
}
