/* What to sample, settled with the kernel by trial before anything is opened on the target. */
#pragma once

#include "event/host.h"
#include "model/source.h"
#include "sample/decoder.h"
#include "sample/rings.h"

/* Where one of the decoder's attributes may be opened, and with which others. */
struct attr_pmu {
	const struct pmu *pmu; /* NULL for the event that only follows tasks and maps */
	size_t leader;	       /* the attribute that leads its group; may be itself */
	bool is_lossy;	       /* its samples go to the lossy rings */
	bool is_for_idle;      /* only its samples of the idle task count */
};

struct sample_attrs {
	struct decoder decoder;
	VEC(struct attr_pmu) pmus;  /* one for each attribute that is opened; those come first */
	const struct id_list *cpus; /* where to sample; empty for everywhere */
	struct event_list *events;
	struct note_list notes;
	bool rate_is_default;
	bool is_off_cpu;      /* its samples and switch records are for sample/off_cpu.h */
	uint64_t lossy_per_s; /* how many samples the lossy rings may take; 0 for all */

	/* Set by sample/sizing.h: */
	struct ring_sizes rings;
	size_t copied_bytes;   /* of stack, by one sample of each event */
	uint64_t frequency_hz; /* the highest; 0 with fixed periods */
};

/*
 * events is in -e syntax; NULL means cycles with instructions, or failing that cpu-clock. It
 * may also be OFF_CPU_EVENT.
 * attrs must be zeroed, and needs sample_attrs_deinit even after an error.
 */
struct error *sample_attrs_init(struct sample_attrs *attrs, struct host *host, const char *events,
				const struct target *target,
				const struct sampling_options *options);
void sample_attrs_deinit(struct sample_attrs *attrs);
bool sample_attrs_samples_kernel(const struct sample_attrs *attrs);

/* The kernel lowers its limit while interrupts are slow. False unless the rate had to follow. */
bool sample_attrs_follow_limit(struct sample_attrs *attrs, struct perf_event_attr *attr);

/* Whether a target is sampled CPU by CPU rather than task by task. */
static inline bool target_is_cpu_wide(const struct target *target)
{
	return target->kind == TARGET_MACHINE || target->kind == TARGET_CGROUP;
}

/* Whether new threads of the target are sampled, but not new processes. */
static inline bool target_excludes_children(const struct target *target)
{
	return target->kind == TARGET_PROCESSES && !target->descendants;
}
