#include "count/cpu_counters.h"

#include <errno.h>
#include <sys/param.h>

#include "base/units.h"
#include "count/counter_fds.h"
#include "count/cpu_times.h"
#include "event/hotplug.h"
#include "task/cgroup.h"

/* The kernel moves these to another CPU of the package when theirs goes offline. */
struct package {
	int cpu;
	struct counter_fds *counters;
};

struct cpu_counters {
	struct event_groups *groups;
	const struct target *target;
	enum cpus_mode mode;
	struct cgroup_watch cgroup;
	enum cgroup_change cgroup_change; /* at the last read */
	struct hotplug list; /* with their counter_fds, or NULL if offline or refused */
	VEC(struct package) packages;
	struct cpu_times times;
	struct attribution *reader;
	struct note_list refusals;
};

void cpu_counters_look_for_hotplug(struct cpu_counters *cpus)
{
	hotplug_update(&cpus->list, cpus->groups->host, &cpus->target->cpus);
}

/* NULL if it is refused, or has gone offline again, which *went_offline then says. */
static struct counter_fds *open_on(struct cpu_counters *cpus, int cpu, const struct pmu *package,
				   bool *went_offline)
{
	struct attach_point at = { .pid = NO_ID, .cpu = cpu, .cgroup = cpus->cgroup.directory };
	struct counter_fds *counters = NULL;
	struct refusal refusal;
	int failure = counter_fds_open(cpus->groups, &at, package, &counters, &refusal);

	*went_offline = failure == -ENODEV;
	if (failure && !*went_offline && !cpus->refusals.count)
		diagnose_note(cpus->groups->host, &refusal, &cpus->refusals);
	return counters;
}

static void open_cpu(struct cpu_counters *cpus, struct hotplug_cpu *cpu)
{
	cpu->stale = false;
	if (cpu->online && cpus->mode != CPUS_TIMES_ONLY && cpus->cgroup_change != CGROUP_REMOVED)
		cpu->fds = open_on(cpus, cpu->id, NULL, &cpu->stale);
}

enum nearness { NEAR_NOT, NEAR_SOCKET, NEAR_CACHE, NEAR_CORE, NEAR_SAME };

static enum nearness nearness(const struct machine *machine, int first, int second)
{
	const struct cpu_info *a = machine_find_cpu(machine, first);
	const struct cpu_info *b = machine_find_cpu(machine, second);

	if (first == second)
		return NEAR_SAME;
	if (!a || !b || a->socket != b->socket)
		return NEAR_NOT;
	if (a->core != NO_ID && a->core == b->core)
		return NEAR_CORE;
	return a->cache != NO_ID && a->cache == b->cache ? NEAR_CACHE : NEAR_SOCKET;
}

/*
 * The watched CPU whose row takes a reader's counts. A cpumask has a reader for each socket, die or
 * core, which stands for the CPUs that are nearer to it than any other reader is.
 */
static int row_for_reader(const struct cpu_counters *cpus, const struct pmu *pmu, int reader)
{
	const struct machine *machine = cpus->groups->host->machine;
	enum nearness nearest = NEAR_NOT;
	int found = NO_ID;

	vec_foreach (other, &pmu->cpus)
		if (*other != reader)
			nearest = MAX(nearest, nearness(machine, reader, *other));
	vec_foreach (cpu, &cpus->list) {
		if (nearness(machine, reader, cpu->id) > nearest) {
			nearest = nearness(machine, reader, cpu->id);
			found = cpu->id;
		}
	}
	return found;
}

static void open_packages(struct cpu_counters *cpus, const struct pmu *pmu)
{
	bool is_used = false;

	vec_foreach (group, cpus->groups)
		is_used |= group->pmu == pmu;
	if (!is_used)
		return;
	vec_foreach (reader, &pmu->cpus) {
		struct package package = { .cpu = row_for_reader(cpus, pmu, *reader) };

		if (package.cpu == NO_ID)
			continue;
		package.counters = open_on(cpus, *reader, pmu, &(bool){ false });
		vec_push(&cpus->packages, package);
	}
}

struct cpu_counters *cpu_counters_open(struct event_groups *groups, const struct target *target,
				       enum cpus_mode mode)
{
	struct cpu_counters *cpus = xcalloc(1, sizeof(*cpus));

	*cpus = (struct cpu_counters){ .groups = groups, .target = target, .mode = mode };
	if (mode == CPUS_CGROUP)
		cgroup_watch_init(&cpus->cgroup, target->cgroup);
	cpu_counters_look_for_hotplug(cpus);
	vec_foreach (cpu, &cpus->list)
		open_cpu(cpus, cpu);
	vec_foreach (pmu, &groups->host->pmus)
		if ((*pmu)->kind == PMU_PACKAGE)
			open_packages(cpus, *pmu);
	return cpus;
}

void cpu_counters_close(struct cpu_counters *cpus)
{
	if (!cpus)
		return;
	vec_foreach (cpu, &cpus->list)
		counter_fds_close(cpu->fds);
	vec_foreach (package, &cpus->packages)
		counter_fds_close(package->counters);
	vec_free(&cpus->list);
	vec_free(&cpus->packages);
	cpu_times_deinit(&cpus->times);
	notes_deinit(&cpus->refusals);
	cgroup_watch_deinit(&cpus->cgroup);
	free(cpus);
}

bool cpu_counters_are_counting(const struct cpu_counters *cpus)
{
	vec_foreach (cpu, &cpus->list)
		if (cpu->fds)
			return true;
	return false;
}

static struct quantity clock_of(const struct frame *frame, const struct row *row)
{
	int clock = event_list_find_role(frame->events, ROLE_CLOCK);

	if (clock == NO_ID)
		return NOT_COUNTED;
	return (struct quantity){ (uint64_t)row->values[clock].count, row->values[clock].state };
}

static void read_cpu(struct cpu_counters *cpus, struct hotplug_cpu *cpu, struct frame *frame)
{
	struct row *row = frame_cpu_row(frame, cpu->id);

	row->capacity = quantity_exact(cpu->online ? frame->interval_ns : 0);
	row->cpu_time.state = VALUE_NOT_COUNTED;
	if (cpus->mode != CPUS_CGROUP)
		row->sys_time.state = VALUE_NOT_COUNTED;
	if (!cpu->fds) {
		for (size_t i = 0; i < cpus->groups->event_count; i++)
			if (!cpus->groups->events[i].per_package)
				row->values[i].state = VALUE_NOT_COUNTED;
		return;
	}

	struct counter_times times = counter_fds_read(cpu->fds, row->values);

	/* A cgroup's counters stand still whenever it does not run. */
	cpu->stale |= times.broken || (times.fell_behind && cpus->mode != CPUS_CGROUP);
	if (cpus->mode == CPUS_CGROUP && !cpu->stale)
		row->cpu_time = clock_of(frame, row);

	bool missed_cgroup = cpus->cgroup_change == CGROUP_REPLACED;

	if (missed_cgroup)
		quantity_add(&row->cpu_time, NOT_COUNTED);
	for (size_t i = 0; (cpu->stale || missed_cgroup) && i < cpus->groups->event_count; i++)
		if (row->values[i].state != VALUE_ABSENT)
			value_mark_partial(&row->values[i]);
}

static void read_package(const struct cpu_counters *cpus, struct package *package,
			 struct frame *frame)
{
	struct row *row = frame_cpu_row(frame, package->cpu);

	if (package->counters)
		counter_fds_read(package->counters, row->values);
	for (size_t i = 0; !package->counters && i < cpus->groups->event_count; i++)
		if (cpus->groups->events[i].per_package)
			value_mark_partial(&row->values[i]);
}

void cpu_counters_read(struct cpu_counters *cpus, struct frame *frame)
{
	cpus->cgroup_change = cgroup_watch_check(&cpus->cgroup, &frame->notes);
	vec_foreach (cpu, &cpus->list) {
		read_cpu(cpus, cpu, frame);
		if (!cpu->online || cpu->stale)
			diagnose_offline(cpu->id, &frame->notes);
	}
	vec_foreach (package, &cpus->packages)
		read_package(cpus, package, frame);
}

void cpu_counters_sum(struct cpu_counters *cpus, quantity_set wanted, struct frame *frame)
{
	if (cpus->mode != CPUS_CGROUP)
		cpu_times_read(&cpus->times,
			       cpus->target->cpus.count
				       ? wanted & (QUANTITY_BIT(IOWAIT) | QUANTITY_BIT(STEAL))
				       : wanted,
			       frame);
	notes_add_all(&frame->notes, &cpus->refusals);
	vec_foreach (row, &frame->rows[SCOPE_CPU])
		row_add(frame_all(frame), *row, cpus->groups->event_count);
}

static void tell_reader(const struct cpu_counters *cpus, const struct hotplug_cpu *cpu,
			bool is_open)
{
	struct attribution *reader = cpus->reader;

	if (!reader || (is_open && !cpu->online))
		return;

	AUTO_FREE int *fds = xcalloc(cpus->groups->event_count, sizeof(*fds));

	/* Tasks on a CPU that was refused its counters still have their time. */
	for (size_t i = 0; i < cpus->groups->event_count; i++)
		fds[i] = -1;
	if (cpu->fds)
		counter_fds_descriptors(cpu->fds, fds);
	reader->ops->set_cpu(reader, cpu->id, is_open ? fds : NULL);
}

void cpu_counters_follow_hotplug(struct cpu_counters *cpus)
{
	if (cpus->cgroup_change == CGROUP_REPLACED)
		notes_deinit(&cpus->refusals);
	vec_foreach (cpu, &cpus->list) {
		if (!cpu->stale && cpus->cgroup_change != CGROUP_REPLACED)
			continue;
		tell_reader(cpus, cpu, false);
		counter_fds_close(steal(cpu->fds));
		open_cpu(cpus, cpu);
		tell_reader(cpus, cpu, true);
	}
}

void cpu_counters_set_reader(struct cpu_counters *cpus, struct attribution *reader)
{
	cpus->reader = reader;
	vec_foreach (cpu, &cpus->list)
		tell_reader(cpus, cpu, true);
}

void cpu_counters_pause(struct cpu_counters *cpus, bool paused)
{
	vec_foreach (cpu, &cpus->list)
		if (cpu->fds)
			counter_fds_pause(cpu->fds, paused);
}
