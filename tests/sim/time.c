/* What passing time does to threads, CPUs and counters. */
#include <sys/param.h>

#include "base/units.h"
#include "sim/world.h"

/* One way in which a CPU's own groups share the counters, and how often that is so. */
struct turn {
	struct counters left;
	double weight;
};

struct turn_list {
	VEC_FIELDS(struct turn);
};

bool pmu_covers(const struct sim_pmu *pmu, int cpu)
{
	return !pmu->cpus.count || id_list_has(&pmu->cpus, cpu);
}

static struct counters counters_free(const struct sim_pmu *pmu)
{
	return (struct counters){ pmu->counters.general - (int)world.held_general,
				  pmu->counters.fixed & ~(unsigned int)world.held_fixed };
}

bool counters_take(struct counters *left, const struct descriptor *leader)
{
	struct counters after = *left;

	vec_foreach (member, &leader->members) {
		const struct sim_event *event = &(*member)->event;

		if (event->placement == PLACE_NOWHERE || event->placement == PLACE_BEHIND_SLOTS)
			continue;
		if (after.fixed & event->fixed_bit)
			after.fixed &= ~event->fixed_bit;
		else if (event->placement == PLACE_FIXED || --after.general < 0)
			return false;
	}
	*left = after;
	return true;
}

static bool group_is_starved(const struct descriptor *leader)
{
	vec_foreach (member, &leader->members)
		if (world.starved[(*member)->event.quantity])
			return true;
	return false;
}

/* As in the kernel, a group with any hardware event lives on that event's PMU. */
const struct sim_pmu *group_core_pmu(const struct descriptor *leader)
{
	vec_foreach (member, &leader->members)
		if ((*member)->pmu->kind == SIM_CORE)
			return (*member)->pmu;
	return NULL;
}

/*
 * Each group in turn goes first, and the first that does not fit blocks those behind it. Adds
 * to each group's share of the time, and notes what each turn leaves free.
 */
static void rotate(const struct descriptor_list *groups, struct turn start, int cpu, double *shares,
		   struct turn_list *turns)
{
	size_t rounds = groups->count ? groups->count : 1;

	for (size_t first = 0; first < rounds; first++) {
		struct turn turn = { start.left, start.weight / (double)rounds };
		bool blocked = false;

		for (size_t step = 0; step < groups->count; step++) {
			size_t i = (first + step) % groups->count;
			const struct sim_pmu *pmu = group_core_pmu(groups->items[i]);

			if (group_is_starved(groups->items[i]) || (pmu && !pmu_covers(pmu, cpu)))
				continue;
			if (pmu)
				blocked = blocked || !counters_take(&turn.left, groups->items[i]);
			if (!pmu || !blocked)
				shares[i] += turn.weight;
		}
		if (turns)
			vec_push(turns, turn);
	}
}

bool mode_is_excluded(const struct descriptor *descriptor, bool kernel)
{
	return kernel ? descriptor->attr.exclude_kernel : descriptor->attr.exclude_user;
}

double rate_seen(const struct descriptor *descriptor, const struct stack *stack)
{
	enum visibility visibility = descriptor->event.visibility;
	bool kernel = visibility == SEEN_IN_KERNEL || stack_is_in_kernel(stack);

	if ((world.silent && descriptor->pmu->kind == SIM_CORE) ||
	    (visibility != SEEN_ALWAYS && mode_is_excluded(descriptor, kernel)))
		return 0;
	return stack->rates[descriptor->event.quantity];
}

static void add_counts(const struct descriptor *leader, const struct thread *thread, int cpu,
		       double ns)
{
	vec_foreach (member, &leader->members) {
		vec_foreach (stack, &thread->stacks) {
			(*member)->count +=
				rate_seen(*member, stack) * ns * stack->part / (double)NS_PER_S;
			if ((*member)->attr.sample_period)
				overflow_count(*member, thread, cpu, stack, ns * stack->part);
		}
	}
}

static void add_times(const struct descriptor *leader, double enabled_ns, double running_ns)
{
	vec_foreach (member, &leader->members) {
		(*member)->enabled_ns += enabled_ns;
		(*member)->running_ns += running_ns;
		(*member)->count += (*member)->event.wall_rate * running_ns / (double)NS_PER_S;
	}
}

bool descriptor_follows(const struct descriptor *descriptor, const struct thread *thread)
{
	if (descriptor->thread == thread)
		return true;
	if (!descriptor->attr.inherit || !thread->creator ||
	    thread->born_ns <= descriptor->opened_ns)
		return false;
	return (!descriptor->attr.inherit_thread || thread->pid == thread->creator->pid) &&
	       descriptor_follows(descriptor, thread->creator);
}

static void account(struct thread *thread, struct sim_cpu *cpu, double ns)
{
	vec_foreach (stack, &thread->stacks) {
		bool kernel = stack_is_in_kernel(stack);
		double part_ns = ns * stack->part;
		double switches = stack->rates[QUANTITY_SWITCHES] * part_ns / (double)NS_PER_S;

		*(kernel ? &thread->kernel_ns : &thread->user_ns) += part_ns;
		*(kernel ? &cpu->kernel_ns : &cpu->user_ns) += part_ns;
		thread->switches += switches;
		thread->kernel_ns += switches * (double)world.switch_ns;
	}
	if (world.nohz_full)
		thread->unaccounted_ns += ns;
	cpu->idle_ns -= ns;
}

static void run_thread(struct thread *thread, int cpu, double ns, const struct turn_list *turns,
		       const struct descriptor_list *task_groups)
{
	AUTO_VEC struct descriptor_list groups = { 0 };

	account(thread, &world.cpus.items[cpu], ns);
	vec_foreach (leader, task_groups) {
		if (!descriptor_follows(*leader, thread))
			continue;
		if ((*leader)->cpu < 0 || (*leader)->cpu == cpu)
			vec_push(&groups, *leader);
		else
			add_times(*leader, ns, 0);
	}

	AUTO_FREE double *shares = xcalloc(groups.count + 1, sizeof(*shares));

	vec_foreach (turn, turns)
		rotate(&groups, *turn, cpu, shares, NULL);
	for (size_t i = 0; i < groups.count; i++) {
		add_times(groups.items[i], ns, ns * shares[i]);
		add_counts(groups.items[i], thread, cpu, ns * shares[i]);
	}
}

static struct counters counters_of_cpu(int cpu)
{
	vec_foreach (pmu, &world.pmus)
		if ((*pmu)->kind == SIM_CORE && pmu_covers(*pmu, cpu))
			return counters_free(*pmu);
	return (struct counters){ 0 };
}

static void run_cpu(int cpu, double ns, const struct descriptor_list *groups,
		    const struct descriptor_list *task_groups)
{
	AUTO_FREE double *shares = xcalloc(groups->count + 1, sizeof(*shares));
	AUTO_VEC struct turn_list turns = { 0 };

	rotate(groups, (struct turn){ counters_of_cpu(cpu), 1 }, cpu, shares, &turns);
	for (size_t i = 0; i < groups->count; i++)
		add_times(groups->items[i], ns, ns * shares[i]);
	if (!world.cpus.items[cpu].online)
		return;
	world.cpus.items[cpu].idle_ns += ns;
	vec_foreach (thread, &world.threads) {
		vec_foreach (share, &(*thread)->shares) {
			if ((*thread)->exited || (*thread)->held || share->cpu != cpu)
				continue;
			run_thread(*thread, cpu, ns * share->fraction, &turns, task_groups);
			for (size_t i = 0; i < groups->count; i++)
				add_counts(groups->items[i], *thread, cpu,
					   ns * share->fraction * shares[i]);
		}
	}
}

bool group_is_counting(const struct descriptor *leader)
{
	return leader->leader == leader && leader->enabled && !leader->frozen && !leader->on_self;
}

static void pass_time(double ns)
{
	AUTO_FREE struct descriptor_list *by_cpu = xcalloc(world.cpus.count, sizeof(*by_cpu));
	AUTO_VEC struct descriptor_list task_groups = { 0 };

	vec_foreach (leader, &world.descriptors) {
		if (!group_is_counting(*leader))
			continue;

		struct descriptor_list *list =
			(*leader)->thread ? &task_groups : &by_cpu[(*leader)->cpu];

		vec_push(list, *leader);
	}
	for (size_t cpu = 0; cpu < world.cpus.count; cpu++) {
		run_cpu((int)cpu, ns, &by_cpu[cpu], &task_groups);
		vec_free(&by_cpu[cpu]);
	}
	overflow_flush();
}

int world_first_cpu(void)
{
	int cpu = 0;

	while (!world.cpus.items[cpu].online)
		cpu++;
	return cpu;
}

bool group_runs_at_once(const struct descriptor *leader)
{
	const struct sim_pmu *pmu = group_core_pmu(leader);
	int cpu = world_first_cpu();
	struct counters left = counters_of_cpu(cpu);

	vec_foreach (other, &world.descriptors)
		if (group_is_counting(*other) && !(*other)->thread && (*other)->cpu == cpu &&
		    !group_is_starved(*other) && !counters_take(&left, *other))
			break;
	return !group_is_starved(leader) && (!pmu || pmu_covers(pmu, cpu)) &&
	       counters_take(&left, leader);
}

static bool is_sampling(void)
{
	vec_foreach (descriptor, &world.descriptors)
		if ((*descriptor)->attr.sample_period)
			return true;
	return false;
}

void world_stall(uint64_t ns)
{
	world.stalled_until_ns = world.now_ns + ns;
	world_advance(world.now_ns);
}

void world_advance(uint64_t until_ns)
{
	for (world.woken = false;;) {
		uint64_t next_ns = script_run_due(), command_ns = command_run_due();

		until_ns = MAX(world.woken ? world.now_ns : until_ns, world.stalled_until_ns);
		if (world.now_ns >= until_ns)
			return;
		next_ns = MIN(MIN(next_ns, command_ns), until_ns);
		if (is_sampling())
			next_ns = MIN(next_ns, (world.now_ns / TICK_NS + 1) * TICK_NS);
		if (world.nohz_full)
			next_ns = MIN(next_ns, (world.now_ns / NS_PER_S + 1) * NS_PER_S);
		world.step_ns = next_ns - world.now_ns;
		pass_time((double)world.step_ns);
		world.now_ns = next_ns;
		if (world.now_ns % NS_PER_S == 0)
			vec_foreach (thread, &world.threads)
				(*thread)->unaccounted_ns = 0;
	}
}
