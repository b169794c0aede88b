/* Moves the counters on as virtual time passes, and raises their interrupts. */
#include "qemu/osdep.h"

#include "hw/i386/apic_internal.h"
#include "pmu.h"
#include "qemu/timer.h"
#include "sysemu/cpu-timers.h"

#define BURN_LEAF 0x4255524e /* "BURN" */

static const struct profile default_profile = { 15, 10, 20, 10, 30 };
static const struct profile kernel_profile = { 5, 40, 40, 5, 40 };

static struct pmu pmus[MAX_CPUS];

bool x86_pmu_is_literal(void)
{
	static int literal = -1;

	if (literal < 0)
		literal = getenv("X86_PMU_LITERAL") != NULL;
	return literal;
}

/* What the counter follows in place of a rate; NULL if nothing. */
static const uint64_t *executed_count(const struct pmu *pmu, const struct counter *counter)
{
	const uint64_t *executed = pmu->cpu->env.pmu_executed;

	if (!pmu->user || !x86_pmu_is_literal())
		return NULL;
	switch (counter->quantity) {
	case INSTRUCTIONS:
		return &executed[EXECUTED_INSTRUCTIONS];
	case BRANCHES:
		return &executed[EXECUTED_BRANCHES];
	case CACHE_REFERENCES:
	case CACHE_MISSES:
		return &executed[EXECUTED_FLUSHES];
	default:
		return NULL;
	}
}

static uint64_t filtered_rate(const struct pmu *pmu, const struct counter *counter)
{
	if (!(counter->select & (pmu->user ? SELECT_USER : SELECT_KERNEL)))
		return 0;
	/* An upper bound, which serves only to set the timer. */
	if (executed_count(pmu, counter))
		return NS_PER_MS / icount_to_ns(1);
	return pmu_rate(pmu, counter->quantity, counter->select);
}

static uint64_t global_bit(unsigned index)
{
	return BIT_ULL(index < MAX_GENERAL ? index : GLOBAL_FIXED + index - MAX_GENERAL);
}

static uint64_t counter_rate(const struct pmu *pmu, unsigned index)
{
	const struct counter *counter = &pmu->counters[index];
	uint64_t own, other;

	if (!(counter->select & SELECT_ENABLE) || !(pmu->control & global_bit(index)))
		return 0;
	own = filtered_rate(pmu, counter);
	if (!(counter->select & SELECT_ANY_THREAD) || !pmu->sibling)
		return own;
	other = filtered_rate(pmu->sibling, counter);
	return counter->quantity == CYCLES || counter->quantity == REF_CYCLES ? MAX(own, other)
									      : own + other;
}

/* IBS cannot tell user from kernel, and waits until its last sample has been taken. */
static uint64_t ibs_rate(const struct pmu *pmu)
{
	if ((pmu->ibs_control & (IBS_ENABLE | IBS_VALID)) != IBS_ENABLE)
		return 0;
	return pmu_rate(pmu, pmu->ibs_control & IBS_COUNT_OPS ? INSTRUCTIONS : CYCLES, 0);
}

static uint64_t ibs_period(const struct pmu *pmu)
{
	return extract64(pmu->ibs_control, 0, 16) << 4 | extract64(pmu->ibs_control, 20, 7) << 20;
}

/* QEMU lets only I/O instructions read the clock; in others it is up to one block of code ahead. */
static int64_t virtual_ns(void)
{
	CPUState *cpu = current_cpu;
	uint32_t could_do_io;
	int64_t now;

	if (!cpu)
		return qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
	could_do_io = cpu->can_do_io;
	cpu->can_do_io = 1;
	now = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
	cpu->can_do_io = could_do_io;
	return now;
}

static void advance(struct counter *counter, uint64_t rate, uint64_t ns)
{
	uint64_t millionths = counter->fraction + rate * (ns % NS_PER_MS);

	counter->value += rate * (ns / NS_PER_MS) + millionths / NS_PER_MS;
	counter->fraction = millionths % NS_PER_MS;
}

static void classify_slots(struct pmu *pmu, double slots)
{
	const struct profile *profile = &pmu->profile;
	const unsigned shares[LEVEL_1] = { profile_retiring(profile), profile->bad,
					   profile->frontend, profile->backend };
	static const unsigned parts[LEVEL_1] = { HEAVY_PERCENT, MISPREDICT_PERCENT,
						 FETCH_LATENCY_PERCENT, MEMORY_PERCENT };

	for (int i = 0; i < LEVEL_1; i++) {
		pmu->metrics[i] += slots * shares[i] / 100;
		pmu->metrics[LEVEL_1 + i] += slots * shares[i] / 100 * parts[i] / 100;
	}
}

static void update_ibs(struct pmu *pmu, int64_t ns)
{
	uint64_t rate = ibs_rate(pmu);

	advance(&pmu->ibs, rate, ns);
	if (rate && pmu->ibs.value >= ibs_period(pmu)) {
		pmu->ibs.value = 0;
		pmu->ibs_control |= IBS_VALID;
		pmu->ibs_address = pmu->cpu->env.eip;
		pmu->ibs_due = true;
	}
}

static void update_thread(struct pmu *pmu, int64_t now)
{
	int64_t ns = now - pmu->updated;

	if (ns <= 0)
		return;
	pmu->updated = now;
	advance(&pmu->aperf, pmu_rate(pmu, CYCLES, 0), ns);
	advance(&pmu->mperf, pmu_rate(pmu, REF_CYCLES, 0), ns);
	update_ibs(pmu, ns);
	for (unsigned i = 0; i < ARRAY_SIZE(pmu->counters); i++) {
		struct counter *counter = &pmu->counters[i];
		const uint64_t *executed = executed_count(pmu, counter);
		uint64_t rate = counter_rate(pmu, i);

		if (!rate)
			continue;
		if (executed)
			counter->value += *executed;
		else
			advance(counter, rate, ns);
		if (i == MAX_GENERAL + FIXED_SLOTS && (pmu->control & GLOBAL_METRICS))
			classify_slots(pmu, (double)rate * (double)ns / NS_PER_MS);
		if (counter->value > COUNT_MASK) {
			counter->value &= COUNT_MASK;
			pmu->status |= global_bit(i);
			pmu->interrupt_due |= !!(counter->select & SELECT_INTERRUPT);
		}
	}
	memset(pmu->cpu->env.pmu_executed, 0, sizeof(pmu->cpu->env.pmu_executed));
}

static int64_t ns_until(const struct counter *counter, uint64_t limit, uint64_t rate)
{
	if (!rate)
		return INT64_MAX;
	if (counter->value >= limit)
		return 1;
	return DIV_ROUND_UP(
		MIN(limit - counter->value, BIT_ULL(40)) * NS_PER_MS - counter->fraction, rate);
}

/* The timer only ever moves earlier: one that fires too soon is harmless, and set again. */
static void schedule_thread(struct pmu *pmu)
{
	int64_t wait = pmu->interrupt_due || pmu->ibs_due
			       ? 0
			       : ns_until(&pmu->ibs, ibs_period(pmu), ibs_rate(pmu));

	for (unsigned i = 0; i < ARRAY_SIZE(pmu->counters); i++)
		if (pmu->counters[i].select & SELECT_INTERRUPT)
			wait = MIN(wait, ns_until(&pmu->counters[i], BIT_ULL(WIDTH),
						  counter_rate(pmu, i)));
	if (wait != INT64_MAX && pmu->updated + wait < (uint64_t)timer_expire_time_ns(pmu->timer)) {
		/* Moving a timer reads the clock; see virtual_ns(). */
		uint32_t could_do_io = current_cpu->can_do_io;

		current_cpu->can_do_io = 1;
		timer_mod(pmu->timer, pmu->updated + wait);
		current_cpu->can_do_io = could_do_io;
	}
}

/* A change of state can alter the sibling's rates too. */
void pmu_update(struct pmu *pmu)
{
	int64_t now = virtual_ns();

	update_thread(pmu, now);
	if (pmu->sibling)
		update_thread(pmu->sibling, now);
}

void pmu_schedule(struct pmu *pmu)
{
	schedule_thread(pmu);
	if (pmu->sibling)
		schedule_thread(pmu->sibling);
}

static void on_timer(void *opaque)
{
	struct pmu *pmu = opaque;

	pmu_update(pmu);
	if (pmu->interrupt_due) {
		uint32_t entry = APIC_COMMON(pmu->cpu->apic_state)->lvt[APIC_LVT_PERFORM];

		if (!(entry & APIC_LVT_MASKED) && extract32(entry, 8, 3) == APIC_DM_NMI)
			cpu_interrupt(CPU(pmu->cpu), CPU_INTERRUPT_NMI);
		pmu->interrupt_due = false;
	}
	if (pmu->ibs_due)
		cpu_interrupt(CPU(pmu->cpu), CPU_INTERRUPT_NMI);
	pmu->ibs_due = false;
	pmu_schedule(pmu);
}

static void create_pmus(void)
{
	static const enum quantity fixed[MAX_FIXED] = { INSTRUCTIONS, CYCLES, REF_CYCLES, SLOTS };
	CPUState *cpu;
	int count = 0;

	CPU_FOREACH(cpu)
	count++;
	assert(icount_enabled() && count <= MAX_CPUS);
	CPU_FOREACH(cpu)
	{
		struct pmu *pmu = &pmus[cpu->cpu_index];

		pmu->cpu = X86_CPU(cpu);
		pmu->model = find_model(pmu->cpu->env.cpuid_version);
		*pmu->core = pmu->model->small && 2 * cpu->cpu_index >= count ? *pmu->model->small
									      : *pmu->model->core;
		pmu->cloud = pmu->cpu->env.features[FEAT_1_ECX] & CPUID_EXT_HYPERVISOR;
		if (pmu->cloud) {
			/* As much as KVM offers: no slots counter, and so no PERF_METRICS. */
			pmu->core->version = MIN(pmu->core->version, 2);
			pmu->core->fixed = MIN(pmu->core->fixed, FIXED_SLOTS);
		}
		pmu->sibling = cpu->nr_threads == 2 ? &pmus[cpu->cpu_index ^ 1] : NULL;
		pmu->timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, on_timer, pmu);
		pmu->halted = cpu->halted;
		pmu->profile = kernel_profile;
		/* Version 1 has no global control, so every counter is always let through. */
		pmu->control = pmu->core->version == 1 ? UINT64_MAX : 0;
		for (int i = 0; i < MAX_FIXED; i++)
			pmu->counters[MAX_GENERAL + i].quantity = fixed[i];
	}
}

struct pmu *pmu_of(CPUX86State *env)
{
	if (!pmus[0].cpu)
		create_pmus();
	return &pmus[env_cpu(env)->cpu_index];
}

void x86_pmu_mode(CPUX86State *env)
{
	bool user = (env->hflags & HF_CPL_MASK) != 0;
	uint64_t base = env->segs[R_GS].base;
	struct pmu *pmu = &pmus[env_cpu(env)->cpu_index];

	if (!pmu->cpu || user == pmu->user)
		return;
	pmu_update(pmu);
	pmu->user = user;
	if (user && base)
		pmu->profile =
			(struct profile){ base, base >> 8, base >> 16, base >> 24, base >> 32 };
	else
		pmu->profile = user ? default_profile : kernel_profile;
	pmu_schedule(pmu);
}

void x86_pmu_halt(CPUX86State *env, bool halted)
{
	struct pmu *pmu = pmu_of(env);

	if (halted == pmu->halted)
		return;
	pmu_update(pmu);
	pmu->halted = halted;
	pmu_schedule(pmu);
}

/*
 * A CPUID leaf that spends up to ECX nanoseconds at once, so that a busy guest costs the host
 * little. It takes them from the CPU's budget of instructions, which ends at the next timer, and
 * leaves in ECX what remains to be spent.
 */
bool x86_pmu_burn(CPUX86State *env)
{
	CPUState *cpu = env_cpu(env);
	uint16_t *near = &cpu_neg(cpu)->icount_decr.u16.low;
	int64_t wanted, from_far, from_near;

	if ((uint32_t)env->regs[R_EAX] != BURN_LEAF)
		return false;
	wanted = (uint32_t)env->regs[R_ECX] / icount_to_ns(1);
	from_far = MIN(wanted, cpu->icount_extra);
	from_near = MIN(wanted - from_far, *near);
	cpu->icount_extra -= from_far;
	*near -= from_near;
	env->regs[R_ECX] = icount_to_ns(wanted - from_far - from_near);
	return true;
}
